/* The functions and operators that weir computes itself. The binder has cast their arguments. */
#pragma once

#include "query.h"
#include "values/cast.h"

/* One expression on one thread. */
typedef struct {
    const Expr *expr;
    Session *session;
    GError **error;
    struct Worker *worker;
    WeirBuffer scratch; /* for the result's text, which is copied before the next call */
    void *cache;
    GDestroyNotify free_cache;
} Call;

/* An argument for many rows: a column, or else one value for all. */
typedef struct {
    WeirColumn *column;
    Value value;
} Operand;

enum {
    FUNCTION_SEES_NULL = 1 << 0, /* otherwise a NULL argument makes the result NULL */
    FUNCTION_SAFE = 1 << 1,      /* never fails */
    FUNCTION_LAZY = 1 << 2,      /* must not fail for an argument that it does not need */
    FUNCTION_LIST = 1 << 3,      /* reads all but its first argument from the expression */
};

struct Function {
    /* `result` starts as NULL. */
    bool (*row)(Call *call, const Value *arguments, Value *result);
    unsigned flags;
    /* A faster way for some operands; NULL for the others, and where a row would fail. */
    WeirColumn *(*rows)(const Expr *expr, const Operand *operands, size_t length);
};

/* Fails with "BEFORE 'value'AFTER", where the value is the call's argument. */
bool call_fail_value(Call *call, size_t argument, const Value *value, const char *before,
                     const char *after);
/* A column for a kernel to fill, with NULL wherever one of the operands has it. */
WeirColumn *column_for_result(WeirType type, const Operand *operands, size_t count, size_t length);
/* Gives NULL rows the zeros that they must hold, after a kernel that ignored them. */
void column_clear_nulls(WeirColumn *column);

/* A comparison's option is the set of outcomes for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };
extern const Function function_compare, function_is, function_is_null, function_not, function_and,
    function_or, function_case, function_coalesce;
/* The list is of sorted constants. The option says that it had a NULL too. */
extern const Function function_in_list;
/* Never 0. NULL if an argument is, unless the option has that argument's bit. */
extern const Function function_hash;
extern const Function function_canonical;

/* The option is a CastMode. */
extern const Function function_cast;
/* To a dynamic number. With the option set, other values pass as they are. */
extern const Function function_number;

/* The option is one of + - * / %, or d for div. */
extern const Function function_arithmetic;
extern const Function function_abs, function_round, function_sign;
/* The option is -1 for floor, 1 for ceil and 0 for trunc. */
extern const Function function_whole;
/* The option comes from math_function_named(), which gives -1 for no such function. */
extern const Function function_math;
int math_function_named(const char *name, size_t count);

extern const Function function_like, function_split_part, function_regexp, function_regexp_extract,
    function_regexp_replace, function_hmac;
/* The option asks for upper case. Unlike SQLite's, it knows more than ASCII. */
extern const Function function_change_case;
/* Twins of SQLite's, for speed. The last needs a start from 1 and a length from 0. */
extern const Function function_length, function_concatenate, function_substr;
/* The option is a GChecksumType. */
extern const Function function_checksum;

/* The option comes from date_part_named(), which gives -1 for no such part. */
extern const Function function_date_part, function_date_trunc;
int date_part_named(const char *name, bool for_truncating);
/* strftime() of a date or timestamp, for the formats that is_simple_format() accepts. */
extern const Function function_strftime;
bool is_simple_format(const char *format);

/* Follows keys and positions. The option makes JSON's null NULL. */
extern const Function function_json_member;

/* Runs the expression's routine. */
extern const Function function_routine;
/* The same for a routine that makes a blob, which is empty where it fails. */
extern const Function function_try_routine;
/* The sought ends of an item's ranges as one blob, for SQLite to hand to the item's feed. */
extern const Function function_pack;
/* Over the rows of a query that is not correlated, which are in the expression's store. */
extern const Function function_first_row, function_any_row, function_among_rows;
