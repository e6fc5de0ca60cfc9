/* A map in square tiles of TILE elements a side. The first output is dense along axis 0, its columns. The
   inputs in the bit set TRANSPOSED are dense along axis 1, the rows: they are read so, and transposed in
   shared memory. */
#include "cuda/kernels/program.cuh"

constexpr int PACKS = TILE / PACK, ROUNDS = TILE * PACKS / FH_CUDA_THREADS;

/* What a thread has in a round: pack `along` of line `across`. */
struct spot {
    int across, along;
};

FH_INLINE spot spot_in(int round)
{
    int i = round * FH_CUDA_THREADS + threadIdx.x;
    return {i / PACKS, i % PACKS * PACK};
}

template <int V, class T> struct tile {
    /* An odd number of words to a line spreads a column over the banks. */
    static constexpr int PITCH = TILE + (sizeof(T) < 4 ? 4 / sizeof(T) : 1);

    FH_INLINE T &at(int column, int row)
    {
        __shared__ T elements[TILE * PITCH];
        return elements[column * PITCH + row];
    }
};

KERNEL(transpose, FH_CUDA_THREADS)
{
    if (stopped(a))
        return;
    for (Index t = blockIdx.x; t < a.count; t += gridDim.x) {
        Index rest = quotient(t, a.axis[0]), first_column = (t - rest * (Index)a.axis[0].size) * TILE;
        const place corner = locate(a, 1, a.rank, rest, TILE).moved(a, 0, first_column);
        const int columns = least<Index>(a.transpose.columns - first_column, TILE);
        const int rows = least<Index>(a.transpose.rows - corner.along, TILE);

        inputs<PACK> x[ROUNDS];
        EACH (r, ROUNDS) {
            const spot s = spot_in(r);
            const place straight =
                corner.moved(a, 0, least(s.along, columns - PACK)).moved(a, 1, least(s.across, rows - 1));
            const place transposed =
                corner.moved(a, 1, least(s.along, rows - PACK)).moved(a, 0, least(s.across, columns - 1));
#define FETCH_EITHER_WAY(v) \
    x[r].in##v = operand##v::fetch<PACK>(a, TRANSPOSED >> v & 1 ? transposed : straight, TRANSPOSED >> v & 1);
            EACH_INPUT(FETCH_EITHER_WAY)
        }
        EACH (r, ROUNDS) {
            const spot s = spot_in(r);
#define PUT_DOWN(v)                    \
    if constexpr (TRANSPOSED >> v & 1) \
        EACH (j, PACK)                 \
            tile<v, operand##v::stored>::at(s.across, s.along + j) = x[r].in##v.at[j];
            EACH_INPUT(PUT_DOWN)
        }
        __syncthreads();
        EACH (r, ROUNDS) {
            const spot s = spot_in(r);
#define PICK_UP(v)                     \
    if constexpr (TRANSPOSED >> v & 1) \
        EACH (j, PACK)                 \
            x[r].in##v.at[j] = tile<v, operand##v::stored>::at(s.along + j, s.across);
            EACH_INPUT(PICK_UP)
            if (s.along < columns && s.across < rows)
                x[r].results(a).deposit(a, corner.moved(a, 0, s.along).moved(a, 1, s.across));
        }
        __syncthreads();
    }
}
