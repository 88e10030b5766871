/* A second call stack with a guard page, and the switches to it and back. */
#pragma once

struct stack;

/* `entry` runs at the first stack_enter, and never returns. */
struct stack *stack_new(void (*entry)());
void stack_free(struct stack *stack);

/* From the thread's own stack: runs `stack` until it leaves. */
void stack_enter(struct stack *stack);
void stack_leave(struct stack *stack);
