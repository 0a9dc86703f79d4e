#include "cli/parse/kernel_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/parse/kernel.h"
#include "cli/parse/number.h"
#include "cli/parse/text_file.h"
#include "core/text.h"

enum { MAX_FILE_MIB = 4 };

#define ANY_SEPARATOR " \t,;\""

typedef struct Row {
    const char *text;
    size_t line;
} Row;

typedef struct Sheet {
    Row title; /* the last line of words above the rows; `text` is NULL without one */
    Row rows[MAX_KERNEL_SIDE + 1];
    size_t row_count;
    char separator; /* '\0' where each row may use commas or blanks */
} Sheet;

static bool blame(const Row *row, Error *error)
{
    return FAIL(error, "line %zu: %s", row->line, error->text);
}

/* ---- Comments, titles and rows ---- */

/* What programs write for a number that they could not work out: data, never a comment or title. */
static bool starts_with_failed_value(const char *text)
{
    static const char *const VALUES[] = {
        "nan",    "inf",    "infinity", "na",    "#n/a",    "#div/0!",
        "#name?", "#null!", "#num!",    "#ref!", "#value!",
    };
    text += *text == '-' || *text == '+';
    size_t length = strcspn(text, ANY_SEPARATOR);
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        if (length == strlen(VALUES[i]) && strncasecmp(text, VALUES[i], length) == 0)
            return true;
    }
    return false;
}

static void cut_comment(char *line)
{
    char *start = line + strspn(line, " \t\"");
    char *mark = *start == '%' || *start == '#' ? start : line + (find_unquoted(line, "#") - line);
    if (starts_with_failed_value(mark))
        return;
    *(mark == start ? line : mark) = '\0';
}

typedef struct Census {
    size_t words, numbers;
} Census;

static bool is_word(Cell token)
{
    for (size_t i = 0; i < token.length; i++) {
        unsigned char byte = (unsigned char)token.text[i];
        if ((isalpha(byte) && tolower(byte) != 'e') || !isascii(byte))
            return !starts_with_failed_value(token.text);
    }
    return isalpha((unsigned char)*token.text) != 0;
}

static Census take_census(const char *line)
{
    Census census = {0};
    while (*(line += strspn(line, ANY_SEPARATOR))) {
        Cell token = {line, strcspn(line, ANY_SEPARATOR)};
        double value = 0;
        if (cell_number(token, &value))
            census.numbers++;
        else
            census.words += is_word(token);
        line += token.length;
    }
    return census;
}

static bool is_title(const char *line)
{
    Census census = take_census(line);
    return census.words > 0 && census.words >= census.numbers;
}

/* Stops one row past the limit, which is enough to have the file refused. */
static void find_rows(char *text, Sheet *sheet)
{
    for (size_t number = 1; text && sheet->row_count < COUNT_OF(sheet->rows); number++) {
        char *line = strsep(&text, "\n");
        cut_comment(line);
        if (line[strspn(line, ANY_SEPARATOR)] == '\0')
            continue;
        if (sheet->row_count == 0 && is_title(line))
            sheet->title = (Row){line, number};
        else
            sheet->rows[sheet->row_count++] = (Row){line, number};
    }
}

/* ---- Cells ---- */

/* As in "0,5<tab>1", but not "0,<tab>5" or "0,5<tab>". */
static bool has_tab_between_numbers(const char *row)
{
    for (const char *at = row + strspn(row, " \t"); (at = strchr(at, '\t'));) {
        char before = at[-1];
        at += strspn(at, " \t");
        if (before != ',' && *at != ',' && *at != '\0')
            return true;
    }
    return false;
}

/* Decimal commas in any row decide for all, or "0,5" alone in a row would pass for two numbers. */
static char find_separator(const Sheet *sheet)
{
    char separator = '\0';
    for (size_t y = 0; y < sheet->row_count; y++) {
        const char *row = sheet->rows[y].text;
        if (*find_unquoted(row, ";"))
            return ';';
        if (*find_unquoted(row, ",") && has_tab_between_numbers(row))
            separator = '\t';
    }
    return separator;
}

static Cells cells_of(const Sheet *sheet, const Row *row)
{
    if (sheet->separator)
        return (Cells){row->text, sheet->separator};
    return (Cells){row->text, *find_unquoted(row->text, ",") ? ',' : SEPARATOR_BLANKS};
}

/* A row without the empty cells at its ends, which a spreadsheet saves for unused columns. */
typedef struct Span {
    Cells cells;
    size_t margin, count;
} Span;

static Span span_of(const Sheet *sheet, const Row *row)
{
    Cells cells = cells_of(sheet, row);
    Span span = {.cells = cells};
    Cell cell;
    for (size_t x = 0; cells_next(&cells, &cell); x++) {
        if (cell.length > 0) {
            span.count = x + 1 - span.margin;
        } else if (span.count == 0) {
            span.margin++;
            span.cells = cells;
        }
    }
    return span;
}

static bool read_rows(const Sheet *sheet, Kernel *kernel, Error *error)
{
    size_t margin = SIZE_MAX;
    for (size_t y = 0; y < sheet->row_count; y++)
        margin = size_min(margin, span_of(sheet, &sheet->rows[y]).margin);
    for (size_t y = 0; y < sheet->row_count; y++) {
        const Row *row = &sheet->rows[y];
        Span span = span_of(sheet, row);
        if (span.margin > margin) {
            error_set(error, "the first number is missing; write 0 for no weight");
            return blame(row, error);
        }
        if (!kernel_add_row(kernel, span.cells, span.count, error))
            return blame(row, error);
    }
    return true;
}

/* ---- What could be read in two ways ---- */

/* As "1,000" or "-12.500", at its mark. */
static bool could_group_thousands(const char *row, const char *mark)
{
    const char *start = mark;
    while (start > row && isdigit((unsigned char)start[-1]))
        start--;
    return start < mark && mark - start <= 3 && *start != '0' && strspn(mark + 1, DIGITS) == 3 &&
           tolower((unsigned char)mark[4]) != 'e';
}

/* How one of '.' and ',' is used inside the numbers of a sheet. */
typedef struct MarkUse {
    const Row *first; /* NULL if it is not */
    bool is_decimal;  /* at least once, it cannot be grouping thousands */
} MarkUse;

static MarkUse find_mark(const Sheet *sheet, char mark)
{
    MarkUse use = {0};
    for (size_t y = 0; y < sheet->row_count; y++) {
        const Row *row = &sheet->rows[y];
        Cell cell;
        for (Cells cells = cells_of(sheet, row); cells_next(&cells, &cell);) {
            const char *at = memchr(cell.text, mark, cell.length);
            if (at && !use.first)
                use.first = row;
            use.is_decimal |= at && !could_group_thousands(cell.text, at);
        }
    }
    return use;
}

static bool check_decimal_marks(const Sheet *sheet, Error *error)
{
    MarkUse points = find_mark(sheet, '.');
    MarkUse commas = find_mark(sheet, ',');
    if (points.first && commas.first) {
        error_set(error, "numbers have both decimal points and commas; use one kind, and no "
                         "thousands separators");
        return blame(points.first > commas.first ? points.first : commas.first, error);
    }
    MarkUse unusual = sheet->separator == ';' ? points : commas;
    if (unusual.first && !unusual.is_decimal) {
        error_set(error,
                  "'%c' could mark decimals or thousands; use '%c' for decimals, and no "
                  "thousands separators",
                  sheet->separator == ';' ? '.' : ',', sheet->separator == ';' ? ',' : '.');
        return blame(unusual.first, error);
    }
    return true;
}

/* A single column with decimal commas has no semicolon to give it away; its zeros do. */
static bool is_column_of_decimals(const Sheet *sheet)
{
    bool all_under_one = true;
    bool has_odd_zero = false;
    for (size_t y = 0; y < sheet->row_count; y++) {
        const char *row = sheet->rows[y].text;
        const char *whole = row + (*row == '-');
        const char *comma = whole + strspn(whole, DIGITS);
        size_t decimals = *comma == ',' ? strspn(comma + 1, DIGITS) : 0;
        if (decimals == 0 || comma[1 + decimals] != '\0')
            return false;
        all_under_one &= strncmp(whole, "0,", 2) == 0 && strcmp(comma, ",0") != 0;
        has_odd_zero |= strncmp(row, "-0,", 3) == 0 || (decimals > 1 && comma[1] == '0');
    }
    return all_under_one || has_odd_zero;
}

/* As in "1,2;" over "3,4;", where a semicolon may end a row or keep a column empty. */
static bool has_only_final_semicolons(const Sheet *sheet, const Kernel *kernel)
{
    return sheet->separator == ';' && kernel->width == 1 &&
           span_of(sheet, &sheet->rows[0]).margin == 0 && find_mark(sheet, ',').first;
}

/* The column numbers that pandas writes above a square. */
static bool starts_with_column_numbers(const Kernel *kernel)
{
    bool counts = kernel->width >= 3 && kernel->height == kernel->width + 1;
    for (int x = 0; counts && x < kernel->width; x++)
        counts = kernel->weights[x] == x;
    return counts;
}

static bool check_first_row(const Sheet *sheet, const Kernel *kernel, Error *error)
{
    if (is_column_of_decimals(sheet) || has_only_final_semicolons(sheet, kernel))
        error_set(error, "the comma could mark decimals or part two numbers; use a decimal point, "
                         "or spaces between numbers");
    else if (!sheet->title.text && starts_with_column_numbers(kernel))
        error_set(error, "this could be a row of column numbers; remove it, or put a title "
                         "above it");
    else
        return true;
    return blame(&sheet->rows[0], error);
}

static bool check_title(const Sheet *sheet, const Kernel *kernel, Error *error)
{
    if (!sheet->title.text)
        return true;
    Census census = take_census(sheet->title.text);
    Span span = span_of(sheet, &sheet->title);
    if (census.words == census.numbers && span.count == (size_t)kernel->width && span.count > 1)
        error_set(error, "this could be a title or a row with a mistake; start a title with #");
    else if (span.margin > span_of(sheet, &sheet->rows[0]).margin && span.count > 1 &&
             span.count + 1 == (size_t)kernel->width)
        error_set(error, "the first column has no heading, so it could hold row names; save "
                         "without them");
    else
        return true;
    return blame(&sheet->title, error);
}

static bool parse_sheet(char *text, Kernel *kernel, Error *error)
{
    Sheet sheet = {0};
    find_rows(text, &sheet);
    if (sheet.row_count == 0) {
        error_set(error, "expected rows of numbers, and found none");
        return sheet.title.text && blame(&sheet.title, error);
    }
    sheet.separator = find_separator(&sheet);
    return read_rows(&sheet, kernel, error) && check_decimal_marks(&sheet, error) &&
           check_first_row(&sheet, kernel, error) && check_title(&sheet, kernel, error);
}

bool parse_kernel_file(const char *bytes, size_t size, Kernel *kernel, Error *error)
{
    char *text = plain_text(bytes, size, error);
    bool valid = text && parse_sheet(text, kernel, error);
    free(text);
    return valid;
}

bool read_kernel_file(const char *path, Kernel *kernel, Error *error)
{
    Buffer file = {0};
    bool valid = text_read(&file, path, MAX_FILE_MIB * MIB, error) &&
                 parse_kernel_file((const char *)file.bytes, file.size, kernel, error);
    buffer_free(&file);
    return valid;
}
