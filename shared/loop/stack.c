#include "loop/stack.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)(saved))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved))
#define __asan_unpoison_memory_region(memory, size)
#endif

enum {
    GUARD_SIZE = 64 * 1024,
    STACK_SIZE = 256 * 1024,
};

struct stack {
    ucontext_t own;
    ucontext_t caller;
    char *bottom;
    void (*entry)(void);
    const void *caller_bottom;
    size_t caller_size;
};

/* makecontext passes only ints, so a new stack finds itself here. */
static struct stack *entered;

static void begin(void) {
    __sanitizer_finish_switch_fiber(NULL, &entered->caller_bottom, &entered->caller_size);
    entered->entry();
}

struct stack *stack_new(void (*entry)(void)) {
    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, GUARD_SIZE, PROT_NONE) != 0) {
        g_error("cannot map a fiber's stack: %s", g_strerror(errno));
    }
    struct stack *stack = g_new0(struct stack, 1);
    stack->bottom = memory + GUARD_SIZE;
    stack->entry = entry;
    getcontext(&stack->own);
    stack->own.uc_stack = (stack_t){.ss_sp = stack->bottom, .ss_size = STACK_SIZE};
    makecontext(&stack->own, begin, 0);
    /* Or AddressSanitizer would forget the red zones of the whole stack at every switch. */
    stack->own.uc_stack = (stack_t){0};
    return stack;
}

void stack_free(struct stack *stack) {
    __asan_unpoison_memory_region(stack->bottom, STACK_SIZE);
    munmap(stack->bottom - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
    g_free(stack);
}

void stack_enter(struct stack *stack) {
    void *saved = NULL;
    entered = stack;
    __sanitizer_start_switch_fiber(&saved, stack->bottom, STACK_SIZE);
    swapcontext(&stack->caller, &stack->own);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

void stack_leave(struct stack *stack) {
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, stack->caller_bottom, stack->caller_size);
    swapcontext(&stack->own, &stack->caller);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}
