/* Kernels by name, as rows, and as the text of files. */
#include <stdlib.h>
#include <string.h>

#include "cli/parse/kernel.h"
#include "cli/parse/kernel_file.h"
#include "unit.h"

typedef bool Parse(const char *text, Kernel *kernel, Error *error);

static bool parse_file(const char *text, Kernel *kernel, Error *error)
{
    return parse_kernel_file(text, strlen(text), kernel, error);
}

static bool reads_as(Parse *parse, const char *text, int width, int height, const double *weights)
{
    Kernel kernel = {0};
    Error error = {.text = "other weights"};
    bool same = parse(text, &kernel, &error) && kernel.width == width && kernel.height == height;
    for (int i = 0; same && i < width * height; i++)
        same = kernel.weights[i] == weights[i];
    free(kernel.weights);
    if (!same)
        printf("# %s\n", error.text);
    return same;
}

static bool is_refused(Parse *parse, const char *text, const char *words)
{
    Kernel kernel = {0};
    Error error = {.text = "accepted"};
    bool refused = !parse(text, &kernel, &error) && strstr(error.text, words);
    free(kernel.weights);
    if (!refused)
        printf("# wanted \"%s\": %s\n", words, error.text);
    return refused;
}

static void typed_rows_and_names(void)
{
    const double WEIGHTS[] = {1, -2.5, 0, 4, 5, 0.25};
    EXPECT(reads_as(parse_kernel, "1,-2.5,0;4,5,.25", 3, 2, WEIGHTS));
    EXPECT(reads_as(parse_kernel, " 1, -2.5, 0 ; 4 5  25e-2; ", 3, 2, WEIGHTS));
    EXPECT(reads_as(parse_kernel, "1;-2.5", 1, 2, WEIGHTS));
    EXPECT(reads_as(parse_kernel, "sobel-y", 3, 3, (double[]){-1, -2, -1, 0, 0, 0, 1, 2, 1}));

    EXPECT(is_refused(parse_kernel, "blur", "laplacian"));
    EXPECT(is_refused(parse_kernel, "", "laplacian"));
    EXPECT(is_refused(parse_kernel, "1,2;3", "row 2: expected 2 numbers"));
    EXPECT(is_refused(parse_kernel, "1,,2", "row 1: a number is missing"));
    EXPECT(is_refused(parse_kernel, "1;;2", "row 2: a number is missing"));
    EXPECT(is_refused(parse_kernel, "nan,1", "not 'nan'"));
    EXPECT(is_refused(parse_kernel, "1/9,1/9", "--divisor"));
}

static void every_dialect_gives_the_same_kernel(void)
{
    const char *const FILES[] = {
        "1,-2.5,0\n4,5,0.25",
        "1, -2.5, 0,\r\n4,\t5,\t0.25,\r\n\x1a",
        "   1.0e+00  -2.5e+00   0.0e+00\r   4.0e+00   5.0e+00   2.5e-01\r",
        "\t1\t-2.5 0\n\t4 \t 5\t0.25\t\n",
        "1\t-2,5\t0\n4\t5\t0,25\n",
        "\uFEFFsep=;\n1;-2,5;0\n;;\n4;5;0,25\n",
        "1;-2.5;0;\n4;5;0.25;\n",
        "\"1\",\"-2,5\",\"0\"\n\"4\",\"5\",\"0,25\"\n",
        ",,,\n,My kernel,,\n,1,-2.5,0\n,,,\n,4,5,0.25\n",
        "# 7,7,7\n% 8 8 8\n\"# 9,9\",,\n1,-2.5,0 # first; of two\n\n4,5,0.25\n# end",
        "Gaussian, sigma 2\n\na b c\n1 -2.5 0\n4 5 0.25\n",
        "3 x 2 kernel\n1 \u22122.5\u00A00\n4 5 0.25\n",
        "Weichzeichner f\xfcr Bilder\n1,-2.5,0\n4,5,0.25\n",
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        EXPECT(reads_as(parse_file, FILES[i], 3, 2, (double[]){1, -2.5, 0, 4, 5, 0.25}));
}

static void small_kernels_are_not_taken_for_decimals(void)
{
    EXPECT(reads_as(parse_file, "1,2\n3,4\n", 2, 2, (double[]){1, 2, 3, 4}));
    EXPECT(reads_as(parse_file, "0,1\n-1,0\n", 2, 2, (double[]){0, 1, -1, 0}));
    EXPECT(reads_as(parse_file, "0,0\n0,1\n", 2, 2, (double[]){0, 0, 0, 1}));
    EXPECT(reads_as(parse_file, "1,5;0,125\n", 2, 1, (double[]){1.5, 0.125}));
    EXPECT(reads_as(parse_file, "1,000;2,500\n", 2, 1, (double[]){1, 2.5}));
    EXPECT(reads_as(parse_file, "weight\n0.5\n2\n", 1, 2, (double[]){0.5, 2}));
}

static void doubtful_files_are_refused_by_line(void)
{
    const char *const CASES[][2] = {
        {"", "found none"},
        {"# nothing\nbut words\n", "line 2: expected rows of numbers"},
        {"1,2,3\n\n4,5\n", "line 3: expected 3 numbers"},
        {"0,5;1\n0,5\n", "line 2: expected 2 numbers"},
        {"1\t\t-1\n2\t\t-2\n", "line 1: a number is missing"},
        {"\t1\n1\t\n", "line 1: the first number is missing"},
        {"1,2,3\nsum,5,6\n", "line 2: expected a number, not 'sum'"},
        {"l,2,1\n2,4,2\n", "line 1: expected a number, not 'l'"},
        {"x,2\n3,4\n", "line 1: this could be a title"},
        {"nan nan\n1 2\n", "line 1: expected a number"},
        {"#DIV/0!,#DIV/0!\n1,2\n", "line 1: expected a number"},
        {"1,2\n1,1e999\n", "line 2: expected a number"},
        {"0,5 0,25\n", "line 1: expected a number"},
        {"1,2,1;2,4,2\n", "line 1: expected a number"},
        {"0,25\n0,5\n0,25\n", "line 1: the comma could"},
        {"-0,25\n1,5\n-0,25\n", "line 1: the comma could"},
        {"1,2;\n3,4;\n", "line 1: the comma could"},
        {"1\t2\n1,000\t3\n", "line 2: ',' could mark decimals or thousands"},
        {"1;2\n1.000;3\n", "line 2: '.' could mark decimals or thousands"},
        {"0,5;1\n0.5;1\n", "line 2: numbers have both"},
        {"0,1,2\n1,1,1\n1,1,1\n1,1,1\n", "line 1: this could be a row of column numbers"},
        {"\"\",\"V1\",\"V2\"\n\"1\",5,6\n\"2\",7,8\n", "line 1: the first column has no heading"},
        {"\xff\xfe\x31", "not valid UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        EXPECT(is_refused(parse_file, CASES[i][0], CASES[i][1]));
}

static void sides_end_at_the_limit(void)
{
    double ones[MAX_KERNEL_SIDE];
    for (size_t i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    for (const char *separator = " \n"; *separator; separator++) {
        char text[2 * MAX_KERNEL_SIDE + 2] = "";
        for (size_t i = 0; i < MAX_KERNEL_SIDE; i++) {
            text[2 * i] = '1';
            text[2 * i + 1] = *separator;
        }
        int width = *separator == ' ' ? MAX_KERNEL_SIDE : 1;
        EXPECT(reads_as(parse_file, text, width, MAX_KERNEL_SIDE / width, ones));
        text[2 * MAX_KERNEL_SIDE] = '1';
        EXPECT(is_refused(parse_file, text, "limit of 255x255"));
    }
}

int main(void)
{
    RUN(typed_rows_and_names);
    RUN(every_dialect_gives_the_same_kernel);
    RUN(small_kernels_are_not_taken_for_decimals);
    RUN(doubtful_files_are_refused_by_line);
    RUN(sides_end_at_the_limit);
    return unit_end();
}
