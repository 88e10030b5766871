#include "loop/loop.h"

#include "loop/fiber.h"
#include "loop/handoff.h"

#include <event2/event.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { NAP_US = 1000 };

struct task_queue {
    struct loop_task *first;
    struct loop_task *last;
};

static struct {
    struct event_base *events;
    struct loop_source source;
    struct task_queue deferred;
    GThreadPool *workers;
    bool expects_event;
    struct event *nap;

    pthread_mutex_t posted_lock;
    struct task_queue posted;
    int doorbell;
} loop = {.posted_lock = PTHREAD_MUTEX_INITIALIZER};

static void queue_append(struct task_queue *queue, struct loop_task *task) {
    task->next = nullptr;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
}

static void run_tasks(struct loop_task *task) {
    while (task) {
        struct loop_task *next = task->next;
        task->run(task->context);
        task = next;
    }
}

struct event_base *loop_events() {
    return loop.events;
}

void loop_set_source(struct loop_source source) {
    loop.source = source;
}

void loop_expect_event() {
    loop.expects_event = true;
}

void loop_defer(struct loop_task *task) {
    queue_append(&loop.deferred, task);
}

void loop_post(struct loop_task *task) {
    pthread_mutex_lock(&loop.posted_lock);
    bool already_rung = loop.posted.first != nullptr;
    queue_append(&loop.posted, task);
    pthread_mutex_unlock(&loop.posted_lock);
    if (!already_rung) {
        eventfd_write(loop.doorbell, 1);
    }
}

/* The doorbell is edge-triggered, which saves reading it. */
static void on_doorbell(evutil_socket_t, short, void *) {
    pthread_mutex_lock(&loop.posted_lock);
    struct loop_task *first = g_steal_pointer(&loop.posted.first);
    pthread_mutex_unlock(&loop.posted_lock);
    run_tasks(first);
}

struct offload {
    void (*work)(void *context);
    void *context;
    struct loop_task finish;
};

static void run_offloaded(void *data, void *) {
    struct offload *offload = data;
    TAKE_OVER(offload);
    offload->work(offload->context);
    loop_post(&offload->finish);
}

void loop_finish_turn() {
    struct latch done = {};
    struct loop_task task = latch_task(&done);
    loop_post(&task);
    latch_wait_out(&done);
}

void loop_offload(void (*work)(void *context), void *context) {
    struct latch done = {};
    struct offload offload = {work, context, latch_task(&done)};
    HAND_OVER(&offload);
    g_thread_pool_push(loop.workers, &offload, nullptr);
    latch_wait_out(&done);
}

struct program {
    int (*main)(void *context);
    void *context;
    int status;
    bool done;
};

static void run_program(void *context) {
    struct program *program = context;
    program->status = program->main(program->context);
    program->done = true;
}

static void end_nap(evutil_socket_t, short, void *) {
}

static void sleep_until_event() {
    if (loop.expects_event) {
        evtimer_add(loop.nap, &(struct timeval){.tv_usec = NAP_US});
    } else if (loop.source.before_sleep) {
        loop.source.before_sleep();
    }
    event_base_loop(loop.events, EVLOOP_ONCE);
    evtimer_del(loop.nap);
}

static void take_events() {
    event_base_loop(loop.events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    if (loop.source.poll) {
        loop.source.poll();
    }
    if (!fiber_any_ready() && !loop.deferred.first) {
        sleep_until_event();
    }
    loop.expects_event = false;
}

static void take_turn() {
    take_events();
    fiber_run_ready();
    while (loop.deferred.first) {
        run_tasks(g_steal_pointer(&loop.deferred.first));
        fiber_run_ready();
    }
}

int loop_run(int (*main)(void *context), void *context) {
    signal(SIGPIPE, SIG_IGN);
    loop.events = event_base_new();
    loop.workers = g_thread_pool_new(run_offloaded, nullptr, -1, FALSE, nullptr);
    loop.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct event *doorbell =
        event_new(loop.events, loop.doorbell, EV_READ | EV_PERSIST | EV_ET, on_doorbell, nullptr);
    event_add(doorbell, nullptr);
    loop.nap = evtimer_new(loop.events, end_nap, nullptr);

    struct program program = {.main = main, .context = context};
    fiber_spawn(run_program, &program);
    while (!program.done) {
        take_turn();
    }

    g_thread_pool_free(loop.workers, FALSE, TRUE);
    event_free(loop.nap);
    event_free(doorbell);
    close(loop.doorbell);
    event_base_free(loop.events);
    fiber_free_idle();
    return program.status;
}
