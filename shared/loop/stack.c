/* A stack is started with ucontext, and from then on switched with siglongjmp, because
 * swapcontext makes a system call each time. Fortify would take such a jump for corruption. */
#undef _FORTIFY_SOURCE

#include "loop/stack.h"

#include <errno.h>
#include <glib.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define ANNOUNCE_SWITCH __sanitizer_start_switch_fiber
#define CONFIRM_SWITCH __sanitizer_finish_switch_fiber
#else
#define ANNOUNCE_SWITCH(saved, bottom, size) ((void)(saved))
#define CONFIRM_SWITCH(saved, bottom, size) ((void)(saved))
#define ASAN_UNPOISON_MEMORY_REGION(bottom, size) ((void)(bottom))
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define SHADOW_NEW() __tsan_create_fiber(0)
#define SHADOW_CURRENT() __tsan_get_current_fiber()
#define SHADOW_SWITCH(shadow) __tsan_switch_to_fiber(shadow, 0)
#define SHADOW_FREE(shadow) __tsan_destroy_fiber(shadow)
#else
#define SHADOW_NEW() nullptr
#define SHADOW_CURRENT() nullptr
#define SHADOW_SWITCH(shadow) ((void)(shadow))
#define SHADOW_FREE(shadow) ((void)(shadow))
#endif

enum {
    GUARD_SIZE = 64 * 1024,
    STACK_SIZE = 256 * 1024,
};

struct stack {
    sigjmp_buf own;
    sigjmp_buf caller;
    char *bottom;
    void (*entry)();
    bool started;

    /* For AddressSanitizer. */
    void *sanitizer_state;
    const void *caller_bottom;
    size_t caller_size;

    /* For ThreadSanitizer. */
    void *shadow;
    void *caller_shadow;
};

/* makecontext passes only ints, so a new stack finds itself here. */
static struct stack *starting;

static void begin() {
    CONFIRM_SWITCH(nullptr, &starting->caller_bottom, &starting->caller_size);
    starting->entry();
}

static void start(struct stack *stack) {
    static ucontext_t context;
    starting = stack;
    stack->started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack->bottom, .ss_size = STACK_SIZE};
    makecontext(&context, begin, 0);
    SHADOW_SWITCH(stack->shadow);
    setcontext(&context);
}

struct stack *stack_new(void (*entry)()) {
    char *memory = mmap(nullptr, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, GUARD_SIZE, PROT_NONE) != 0) {
        g_error("cannot map a fiber's stack: %s", g_strerror(errno));
    }
    struct stack *stack = g_new0(struct stack, 1);
    stack->bottom = memory + GUARD_SIZE;
    stack->entry = entry;
    stack->shadow = SHADOW_NEW();
    return stack;
}

void stack_free(struct stack *stack) {
    ASAN_UNPOISON_MEMORY_REGION(stack->bottom, STACK_SIZE);
    munmap(stack->bottom - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
    SHADOW_FREE(stack->shadow);
    g_free(stack);
}

void stack_enter(struct stack *stack) {
    static void *saved;
    if (sigsetjmp(stack->caller, 0) == 0) {
        ANNOUNCE_SWITCH(&saved, stack->bottom, STACK_SIZE);
        stack->caller_shadow = SHADOW_CURRENT();
        if (!stack->started) {
            start(stack);
        }
        SHADOW_SWITCH(stack->shadow);
        siglongjmp(stack->own, 1);
    }
    CONFIRM_SWITCH(saved, nullptr, nullptr);
}

void stack_leave(struct stack *stack) {
    if (sigsetjmp(stack->own, 0) == 0) {
        ANNOUNCE_SWITCH(&stack->sanitizer_state, stack->caller_bottom, stack->caller_size);
        SHADOW_SWITCH(stack->caller_shadow);
        siglongjmp(stack->caller, 1);
    }
    CONFIRM_SWITCH(stack->sanitizer_state, nullptr, nullptr);
}
