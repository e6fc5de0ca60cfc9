/* A file of planners ends with this. For each of its rows, such as aclnnTril, it defines fh_aclnnTril: the
   row as data, with a function aclnnTril_plan that fills the struct of ops/core/declare.h and calls the
   planner. The build gives the file's name, which is the operators' public `family`, in FH_ROWS_NAME. */
#pragma once

#define FH_DESCRIBE_A(type, name, kind, passed, member, ...) {#name, #type, kind, __VA_ARGS__}, FH_DESCRIBE_B
#define FH_DESCRIBE_B(type, name, kind, passed, member, ...) {#name, #type, kind, __VA_ARGS__}, FH_DESCRIBE_A
#define FH_DESCRIBE_A_END
#define FH_DESCRIBE_B_END

#define FH_FETCH_A(type, name, kind, passed, member, ...) \
    named.name = next++->member;                          \
    FH_FETCH_B
#define FH_FETCH_B(type, name, kind, passed, member, ...) \
    named.name = next++->member;                          \
    FH_FETCH_A
#define FH_FETCH_A_END
#define FH_FETCH_B_END

#define FH_PLAN_RULE(rule, ...) rule
#define FH_PLAN_CALL(rule, planner, ...) planner(call, __VA_ARGS__)

#define OPERATOR(name, header, meaning, plan, parameters)                                       \
    static aclnnStatus name##_plan(fh_call *call)                                               \
    {                                                                                           \
        const fh_argument *next = call->arguments;                                              \
        name##_arguments named;                                                                 \
        __attribute__((unused)) const name##_arguments *a = &named;                             \
        FH_EACH(FH_FETCH, parameters)                                                           \
        return FH_PLAN_CALL plan;                                                               \
    }                                                                                           \
    static const foothillParameter name##_parameters[] = {FH_EACH(FH_DESCRIBE, parameters)};    \
    _Static_assert(FH_COUNT(name##_parameters) <= FH_MAX_PARAMETERS, "too many parameters");    \
    const fh_operator fh_##name = {                                                             \
        {#name, header, FH_ROWS_NAME, meaning, FH_COUNT(name##_parameters), name##_parameters}, \
        name##_plan,                                                                            \
        FH_PLAN_RULE plan};
#include FH_ROWS
