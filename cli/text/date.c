#include "cli/text/date.h"

#include "base/clock.h"

#include <time.h>

enum { FIRST_YEAR = 1900, LAST_LIKELY_YEAR = 2099 };

static const char unknown_form[] =
    "is not a time such as 2026-03-01, 1 Mar 2026 18:00 or 2026-03-01T18:00:00+09:00";

/* A space in one matches any number of them. */
static const char *const plain_formats[] = {
    "%Y-%m-%d",     "%Y/%m/%d", "%Y. %m. %d.", "%Y. %m. %d", "%Y년 %m월 %d일",
    "%Y年%m月%d日", "%d.%m.%Y", "%d %b %Y",    "%d %b, %Y",  "%d-%b-%Y",
    "%b %d, %Y",    "%b %d %Y", "%b %Y",       "%Y-%m",      nullptr,
};
static const char *const ordered_formats[][3] = {
    [DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y"},
    [MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y"},
};

struct moment {
    struct tm fields;
    int ms;
    bool has_time;
    bool has_offset;
};

static const char *after_spaces(const char *text) {
    while (*text == ' ' || strncmp(text, "\u202f", strlen("\u202f")) == 0) {
        text = g_utf8_next_char(text);
    }
    return text;
}

static bool take_word(const char **text, const char *word) {
    const char *start = after_spaces(*text);
    bool taken = g_ascii_strncasecmp(start, word, strlen(word)) == 0;
    *text = taken ? start + strlen(word) : *text;
    return taken;
}

static bool take_format(const char **text, const char *format, struct tm *fields) {
    struct tm taken = *fields;
    const char *end = strptime(*text, format, &taken);
    *text = end ? end : *text;
    *fields = end ? taken : *fields;
    return end != nullptr;
}

static bool take_time_of_day(const char **text, struct moment *moment) {
    struct tm *fields = &moment->fields;
    bool morning = take_word(text, "오전");
    bool afternoon = take_word(text, "오후");
    bool has_minutes = take_format(text, " %H:%M", fields);
    if (!has_minutes && !take_format(text, " %H", fields)) {
        return false;
    }
    if (take_format(text, ":%S", fields) && (take_word(text, ".") || take_word(text, ","))) {
        for (int weight = 100; g_ascii_isdigit(**text); weight /= 10, ++*text) {
            moment->ms += weight * (**text - '0');
        }
    }
    morning |= take_word(text, "am");
    afternoon |= take_word(text, "pm");
    if (!morning && !afternoon) {
        return has_minutes;
    }
    bool on_the_dial = fields->tm_hour <= 12;
    fields->tm_hour = fields->tm_hour % 12 + 12 * afternoon;
    return on_the_dial;
}

/* What follows a date. Returns whether that is all of the text. */
static bool take_rest(const char *text, struct moment *moment) {
    if (!*after_spaces(text)) {
        return true;
    }
    moment->has_time = true;
    if (g_ascii_isdigit(*text)) {
        return false;
    }
    (void)(take_word(&text, "T") || take_word(&text, ",") || take_word(&text, "at"));
    if (!take_time_of_day(&text, moment)) {
        return false;
    }
    moment->has_offset = take_word(&text, "UTC") || take_word(&text, "GMT");
    moment->has_offset |= take_format(&text, " %z", &moment->fields);
    return !*after_spaces(text);
}

static bool read_as(const char *text, const char *format, struct moment *moment) {
    *moment = (struct moment){.fields = {.tm_mday = 1, .tm_year = -FIRST_YEAR}};
    return take_format(&text, format, &moment->fields) && moment->fields.tm_year >= 0 &&
           take_rest(text, moment);
}

static bool read_as_any(const char *text, const char *const *formats, struct moment *moment) {
    while (*formats && !read_as(text, *formats, moment)) {
        formats++;
    }
    return *formats != nullptr;
}

static struct reading instant_of(struct moment moment, GTimeZone *zone) {
    struct tm *fields = &moment.fields;
    if (!g_date_valid_dmy((GDateDay)fields->tm_mday, (GDateMonth)(fields->tm_mon + 1),
                          (GDateYear)(fields->tm_year + FIRST_YEAR))) {
        return (struct reading){.fault = "is no day of the calendar", .misspelt = true};
    }
    int64_t offset = fields->tm_gmtoff;
    gint64 local = timegm(fields);
    if (!moment.has_offset) {
        int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_DAYLIGHT, local);
        if (moment.has_time && interval < 0) {
            return (struct reading){.fault = "is a time that the clocks skipped; add its offset"};
        }
        if (moment.has_time &&
            interval != g_time_zone_find_interval(zone, G_TIME_TYPE_STANDARD, local)) {
            return (struct reading){.fault = "came twice, as the clocks went back; add its offset"};
        }
        offset = g_time_zone_get_offset(
            zone, g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &local));
    }
    return (struct reading){.value = (local - offset) * SECOND_MS + moment.ms,
                            .zone_ms = moment.has_offset ? 0 : offset * SECOND_MS};
}

/* By its length: a year, a date, or Unix time in seconds, perhaps with a fraction, or in ms. */
static struct reading read_number(const char *text, size_t digits, GTimeZone *zone) {
    struct moment moment;
    if ((digits == 4 && read_as(text, "%Y", &moment)) ||
        (digits == 8 && read_as(text, "%Y%m%d", &moment))) {
        return instant_of(moment, zone);
    }
    if (digits == 12 && read_as(text, "%Y%m%d%H%M", &moment) &&
        moment.fields.tm_year + FIRST_YEAR <= LAST_LIKELY_YEAR) {
        return (struct reading){.fault = "could be a date or Unix time; add dashes, or give "
                                         "--date-format %Y%m%d%H%M"};
    }
    if (digits == 9 || digits == 10 || ((digits == 12 || digits == 13) && !text[digits])) {
        int64_t ms = g_ascii_strtoll(text, nullptr, 10) * (digits > 10 ? 1 : SECOND_MS);
        const char *fraction = text[digits] ? text + digits + 1 : "";
        for (int64_t weight = 100; *fraction; weight /= 10) {
            ms += weight * (*fraction++ - '0');
        }
        return (struct reading){.value = ms};
    }
    return (struct reading){.fault =
                                "is a number but no Unix time; if a spreadsheet counts days so, "
                                "format the column as dates",
                            .misspelt = true};
}

struct reading date_read(const char *text, GTimeZone *zone, enum date_order order,
                         const char *format) {
    struct moment moment;
    if (format) {
        bool fits = read_as(text, format, &moment);
        moment.has_offset |= strstr(format, "%z") || strstr(format, "%s");
        return fits ? instant_of(moment, zone)
                    : (struct reading){.fault = "does not fit --date-format", .misspelt = true};
    }
    const char *fault = *text ? unknown_form : "is empty";
    size_t digits = strspn(text, G_CSET_DIGITS);
    const char *fraction = text + digits + (text[digits] == '.');
    if (digits > 0 && !fraction[strspn(fraction, G_CSET_DIGITS)]) {
        return read_number(text, digits, zone);
    }
    if (digits == 0 && take_format(&text, "%a", &(struct tm){})) {
        take_word(&text, ",");
        text = after_spaces(text);
    }
    if (read_as_any(text, plain_formats, &moment)) {
        return instant_of(moment, zone);
    }
    struct reading reading = {.fault = fault, .misspelt = true};
    reading =
        read_as_any(text, ordered_formats[order], &moment) ? instant_of(moment, zone) : reading;
    reading.depends = true;
    return reading;
}

static int64_t ms_of(GDateTime *time) {
    return g_date_time_to_unix(time) * SECOND_MS + g_date_time_get_microsecond(time) / 1000;
}

/* Null unless the text is such as "3 days ago", "in 2h" or "last week". */
static GDateTime *read_relative(const char *text, GDateTime *now) {
    static const char *const units[] = {"mo", "y", "w", "d", "h", "m", "s"};
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:(last|next|in) +)?(\\d{1,5})? "
                    "*(mo(?:nths?)?|y(?:ears?)?|w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|"
                    "m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)( +ago)?$",
                    G_REGEX_RAW, 0, nullptr);
    g_auto(GStrv) parts = g_regex_split(pattern, text, 0);
    bool ago = g_str_has_suffix(text, " ago");
    if (g_strv_length(parts) < 4 || ago == (*parts[1] != '\0')) {
        return nullptr;
    }
    int count = (*parts[2] ? (int)g_ascii_strtoll(parts[2], nullptr, 10) : 1) *
                (ago || *parts[1] == 'l' ? -1 : 1);
    int by[G_N_ELEMENTS(units)] = {};
    size_t unit = 0;
    while (!g_str_has_prefix(parts[3], units[unit])) {
        unit++;
    }
    by[unit] = count;
    g_autoptr(GDateTime) day = g_date_time_add_full(now, by[1], by[0], 7 * by[2] + by[3], 0, 0, 0);
    return day ? g_date_time_add_seconds(day, 3600.0 * by[4] + 60.0 * by[5] + by[6]) : nullptr;
}

struct reading date_read_typed(const char *text, GTimeZone *zone, int64_t now_ms) {
    static const char *const days[] = {"yesterday", "today", "tomorrow"};
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(now_ms / SECOND_MS);
    g_autoptr(GDateTime) now = g_date_time_to_timezone(utc, zone);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GDateTime) relative = read_relative(lower, now);
    if (relative || strcmp(lower, "now") == 0) {
        return (struct reading){.value = relative ? ms_of(relative) : now_ms};
    }
    g_autofree char *spelt = nullptr;
    for (int i = 0; i < (int)G_N_ELEMENTS(days); i++) {
        if (take_word(&text, days[i])) {
            g_autoptr(GDateTime) day = g_date_time_add_days(now, i - 1);
            g_autofree char *date = g_date_time_format(day, "%F");
            spelt = g_strconcat(date, text, nullptr);
            text = spelt;
            break;
        }
    }
    struct reading one = date_read(text, zone, DAY_FIRST, nullptr);
    struct reading other = date_read(text, zone, MONTH_FIRST, nullptr);
    if (!one.fault && !other.fault && one.value != other.value) {
        return (struct reading){
            .fault = "could have the day or the month first; write it as 2026-03-01"};
    }
    return one.misspelt && !other.misspelt ? other : one;
}

static char *put_field(char *out, int number, int digits, char after) {
    for (int i = digits; i-- > 0; number /= 10) {
        out[i] = (char)('0' + number % 10);
    }
    out[digits] = after;
    return out + digits + 1;
}

/* Not by strftime, which would be half of an export's time. */
struct bytes date_put(char *out, int64_t ms) {
    int fraction = (int)((ms % SECOND_MS + SECOND_MS) % SECOND_MS);
    struct tm fields = {};
    gmtime_r(&(time_t){(ms - fraction) / SECOND_MS}, &fields);
    char *end = put_field(out, fields.tm_year + FIRST_YEAR, 4, '-');
    end = put_field(put_field(end, fields.tm_mon + 1, 2, '-'), fields.tm_mday, 2, 'T');
    end = put_field(put_field(end, fields.tm_hour, 2, ':'), fields.tm_min, 2, ':');
    end = put_field(end, fields.tm_sec, 2, fraction ? '.' : 'Z');
    end = fraction ? put_field(end, fraction, 3, 'Z') : end;
    *end = '\0';
    return (struct bytes){out, (size_t)(end - out)};
}

GTimeZone *date_local_zone() {
    static GTimeZone *zone;
    zone = zone ? zone : g_time_zone_new_local();
    return zone;
}
