// A sparse matrix in compressed rows times a vector: rows of uneven length, and indirect loads.
#include "examples/bench/workload.h"

static void sparse_product(int rows, const int *starts, const int *columns, const float *values,
                           const float *vector, float *product) {
    PARALLEL_FOR (row, rows) {
        float sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += values[k] * vector[columns[k]];
        product[row] = sum;
    };
}

static const Workload workload("sparse_product", [] {
    constexpr int ROWS = 1 << 20;
    uint32_t random = 1;
    Array<int> starts(ROWS + 1);
    starts.is_fixed = true;
    for (int row = 0; row < ROWS; row++)
        starts[row + 1] = starts[row] + 4 + random_below(&random, 17);
    Array<int> columns(starts[ROWS]);
    for (int &column : columns.elements)
        column = random_below(&random, ROWS);
    Array<float> values(starts[ROWS]);
    Array<float> vector(ROWS);
    Array<float> product(ROWS);
    fill_randomly(values, -1, 1, 1);
    fill_randomly(vector, -1, 1, 2);
    measure({{&starts, &columns, &values, &vector}, product, [&] {
                 sparse_product(ROWS, starts.for_loop(), columns.for_loop(), values.for_loop(),
                                vector.for_loop(), product.for_loop());
             }});
});
