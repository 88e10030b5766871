#include "cli/text/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <unistd.h>

enum { PAUSE_MS = 100 };

static const char bar[] = "##############################";

static struct {
    int64_t next_ms;
    bool shown;
} terminal;

void progress_show(const char *doing, size_t rows, double share) {
    if (clock_steady_ms() < terminal.next_ms) {
        return;
    }
    terminal.shown = isatty(STDERR_FILENO);
    terminal.next_ms = terminal.shown ? clock_steady_ms() + PAUSE_MS : NEVER_MS;
    int width = sizeof bar - 1;
    if (terminal.shown && share >= 0) {
        share = MIN(share, 1);
        fprintf(stderr, "\r\033[K%-9s [%-*.*s] %3.0f%%  %zu rows", doing, width,
                (int)(share * width), bar, 100 * share, rows);
    } else if (terminal.shown) {
        fprintf(stderr, "\r\033[K%-9s %zu rows", doing, rows);
    }
}

void progress_clear() {
    if (terminal.shown) {
        fputs("\r\033[K", stderr);
        terminal.shown = false;
        terminal.next_ms = 0;
    }
}
