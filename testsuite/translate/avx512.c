// The usual intrinsics of AVX-512 give the processor's bits. On a processor without them there is nothing to
// compare.
// test-run: -O1
// test-stats: !%{$stats->{host_calls}}
#include "keep_vector.h"

#include <x86intrin.h>

#define FOR_AVX512 OPAQUE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))

static FOR_AVX512 void use_floats(struct results *results, const float *numbers, __mmask16 mask) {
    __m512 left = _mm512_loadu_ps(numbers);
    __m512 right = _mm512_mask_loadu_ps(_mm512_set1_ps(3), mask, numbers + 5);
    KEEP_VECTOR(_mm512_mask3_fmadd_ps(left, right, _mm512_maskz_max_ps(mask, left, right), ~mask));
    KEEP_VECTOR(_mm512_mask_fnmadd_ps(left, mask, right, _mm512_sqrt_ps(_mm512_abs_ps(left))));
    KEEP_VECTOR(_mm512_mask_blend_ps(_mm512_cmp_ps_mask(left, right, _CMP_LE_OQ), left,
                                     _mm512_shuffle_ps(left, right, 0x6c)));
    KEEP_VECTOR(_mm512_cvtps_epi32(_mm512_insertf32x4(left, _mm512_extractf32x4_ps(right, 3), 2)));
    KEEP_VECTOR(_mm512_unpackhi_pd(_mm512_cvtps_pd(_mm512_castps512_ps256(left)), _mm512_set1_pd(1)));
    KEEP_VECTOR(_mm_mask_cvtpd_epi32(_mm_set1_epi32(9), 1, _mm_set_pd(numbers[0], numbers[1])));
    KEEP_REAL(_mm512_reduce_add_ps(left) + _mm512_reduce_min_ps(right));
    float stored[16] = {0};
    _mm512_mask_compressstoreu_ps(stored, mask, left);
    _mm512_mask_storeu_ps(stored, _kandn_mask16(mask, 0xf000), right);
    KEEP_VECTOR(_mm512_loadu_ps(stored));
    KEEP_VECTOR(_mm256_maskz_loadu_ps(mask & 2, NULL));
}

static FOR_AVX512 void use_integers(struct results *results, const void *bytes, __mmask16 mask) {
    __m512i left = _mm512_loadu_si512(bytes);
    __m512i right = _mm512_mask_mullo_epi32(_mm512_set1_epi32(mask), mask, left, _mm512_srai_epi32(left, 7));
    KEEP_VECTOR(_mm512_maskz_ternarylogic_epi32(mask, left, right, _mm512_slli_epi64(left, 9), 0xd2));
    KEEP_VECTOR(_mm512_permutexvar_epi32(right, _mm512_max_epu64(left, right)));
    KEEP_VECTOR(_mm512_madd_epi16(_mm512_adds_epi16(left, right), _mm512_unpacklo_epi32(left, right)));
    KEEP_VECTOR(_mm512_srlv_epi64(_mm512_mul_epu32(left, right),
                                  _mm512_cvtepu8_epi64(_mm512_cvtepi32_epi8(left) & 31)));
    KEEP_VECTOR(_mm512_broadcast_i32x4(_mm512_castsi512_si128(_mm512_andnot_si512(left, right))));
    KEEP(_mm512_mask_cmpgt_epi32_mask(mask, left, right) + 0x10000 * _mm512_cmplt_epu64_mask(left, right));
    KEEP(_mm512_test_epi8_mask(left, right));
    KEEP(_mm512_reduce_add_epi32(left) ^ _mm512_mask_reduce_max_epi32(mask, right));
}

static void compute(struct results *results, int one) {
    float numbers[24];
    for (int i = 0; i < 24; i++)
        numbers[i] = (float)((i + one) * 7919 % 101 - 50) / 3;
    KEEP(one);
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return;
    use_floats(results, numbers, (__mmask16)(0x5ae9 * one));
    use_integers(results, numbers, (__mmask16)(0x93c6 * one));
}
