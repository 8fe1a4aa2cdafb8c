// GCC must vectorise the host's code for each loop that says so. It is compiled as C and as C++.
void stencil(float *next, const float *grid, int w) {
    __offload_for (int y = 1; y < w - 1; y++)
        __offload_for (int x = 1; x < w - 1; x++) // vectorised
            next[y * w + x] = .25F * (grid[y * w + x - 1] + grid[y * w + x + 1] + grid[(y - 1) * w + x] +
                                      grid[(y + 1) * w + x]);
}

void from_anywhere(float *to, const float *from, int begin, int end) {
    __offload_for (int i = begin; i < end; i++) // vectorised
        to[i] = 2 * from[i];
}

void scale_bytes(unsigned char *to, const unsigned char *from, int factor, int count) {
    __offload_for (int i = 0; i < count; i++) // vectorised
        to[i] = from[i] * factor >> 4;
}

void count_bytes(int *bins, const unsigned char *bytes, int count) {
    __offload_for (int i = 0; i < count; i++)
        __atomic_fetch_add(&bins[bytes[i]], 1, __ATOMIC_RELAXED);
}
