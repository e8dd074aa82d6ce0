/* What running a plan for all of its pairs is expected to take. Plain values. */
#ifndef QL_IR_PRICE_H
#define QL_IR_PRICE_H

typedef struct ql_price {
    double flops, seconds;
} ql_price;

#endif
