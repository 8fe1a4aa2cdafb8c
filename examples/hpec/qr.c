// QR: factors a complex m x n matrix by pipelined fast Givens rotations.
//
// The rotations turn [A | I] into [R | Q^H]. Column k is cleared from the bottom up, two rows behind column k
// - 1, so each step has up to n rotations on different rows. A work-group owns a panel of columns, and needs
// only the rotations of the panels to its left. So each panel runs one launch behind its neighbour, STEPS
// steps a launch.
//
// A fast rotation has no square root: row i stands for itself divided by the root of its weight.
#include "examples/hpec/complex.h"

enum { PANEL = 16, STEPS = 24 };

// upper' = pivot + beta other, and lower' = other - alpha pivot.
struct rotation {
    cfloat alpha;
    cfloat beta;
    bool pivot_is_lower;
};

// Clears `lower`. The two rows' weights go from `before` to `after`.
static inline struct rotation find_rotation(cfloat upper, cfloat lower, const float before[2],
                                            float after[2]) {
    bool swap = power(lower) * before[0] > power(upper) * before[1];
    cfloat pivot = swap ? lower : upper;
    float pivot_weight = swap ? before[1] : before[0];
    float other_weight = swap ? before[0] : before[1];
    cfloat alpha =
        scaled(times(swap ? upper : lower, conjugate(pivot)), power(pivot) > 0 ? 1 / power(pivot) : 0);
    float ratio = pivot_weight / other_weight;
    after[0] = pivot_weight * (1 + power(alpha) * ratio);
    after[1] = other_weight * (1 + power(alpha) * ratio);
    return (struct rotation){alpha, scaled(conjugate(alpha), ratio), swap};
}

static inline void rotate(struct rotation rotation, cfloat *upper, cfloat *lower) {
    cfloat a = *upper;
    cfloat b = *lower;
    cfloat pivot = rotation.pivot_is_lower ? b : a;
    cfloat other = rotation.pivot_is_lower ? a : b;
    *upper = plus(pivot, times(rotation.beta, other));
    *lower = minus(other, times(rotation.alpha, pivot));
}

// One launch of the pipeline. weights[k * m + i] is that of row i once k columns are done with it.
static void advance(int m, int n, int wave, cfloat *work, float *weights, struct rotation *rotations) {
    int width = n + m;
#pragma omp parallel for schedule(dynamic)
    __offload_for (int left = 0; left < width; left += PANEL) {
        int start = (wave - min(left, n + PANEL - 1) / PANEL) * STEPS;
        for (int step = max(start, 0); step < min(start + STEPS, m + n - 2); step++) {
            int first = max(step - m + 2, 0);
            int end = min(min(step / 2 + 1, n), left + PANEL);
            __offload_for (int k = max(first, left); k < end; k++) {
                int i = m - 1 - step + 2 * k;
                float before[2] = {weights[k * m + i - 1], weights[(i == m - 1 ? k : k + 1) * m + i]};
                rotations[step * n + k] = find_rotation(work[(i - 1) * width + k], work[i * width + k],
                                                        before, &weights[(k + 1) * m + i - 1]);
            }
            __offload_for (int k = first; k < end; k++) {
                __offload_for (int x = 0; x < PANEL; x++) {
                    if (left + x >= width)
                        continue;
                    cfloat *lower = &work[(m - 1 - step + 2 * k) * width + (left + x)];
                    rotate(rotations[step * n + k], lower - width, lower);
                }
            }
        }
    }
}

static void qr(int m, int n, const cfloat *a, cfloat *work, float *weights, struct rotation *rotations) {
    int width = n + m;
#pragma omp parallel for
    __offload_for (int i = 0; i < m; i++)
        __offload_for (int j = 0; j < width; j++)
            work[i * width + j] = j < n ? a[i * n + j] : (cfloat){j - n == i, 0};
    int waves = (m + n - 2 + STEPS - 1) / STEPS + (n + PANEL - 1) / PANEL;
    for (int wave = 0; wave < waves; wave++)
        advance(m, n, wave, work, weights, rotations);
#pragma omp parallel for
    __offload_for (int i = 0; i < m; i++) {
        __offload_for (int j = 0; j < width; j++) {
            float weight = weights[min(min(i + 1, n), m - 1) * m + i];
            work[i * width + j] = scaled(work[i * width + j], j < min(i, n) ? 0 : 1 / sqrtf(weight));
        }
    }
}

static bool is_factored(int m, int n, const cfloat *a, const cfloat *work) {
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) {
            double complex product = 0;
            for (int k = 0; k <= j; k++)
                product += conj(exact(work[k * (n + m) + n + i])) * exact(work[k * (n + m) + j]);
            if (!is_near(product, exact(a[i * n + j])))
                return false;
        }
    }
    return are_orthonormal(work + n, m, m, n + m);
}

bool run_qr(int set) {
    static const int SHAPES[][2] = {{500, 100}, {180, 60}, {150, 150}};
    int m = SHAPES[set][0];
    int n = SHAPES[set][1];
    cfloat *a = NEW_ARRAY(cfloat, m * n);
    cfloat *work = NEW_ARRAY(cfloat, m * (n + m));
    float *weights = NEW_ARRAY(float, (n + 1) * m);
    struct rotation *rotations = NEW_ARRAY(struct rotation, (m + n) * n);
    fill_randomly(a, m * n, 1);
    for (int i = 0; i < m; i++)
        weights[i] = 1;

    while (another_run())
        qr(m, n, a, work, weights, rotations);

    return is_factored(m, n, a, work);
}
