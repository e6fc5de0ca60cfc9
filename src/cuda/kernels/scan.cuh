/* scan along axis 0. LANES threads share a line: one, a warp or a block. A line may be cut into `parts`; then
   `add_parts` first leaves the total of each in the scratch space. */
#include "cuda/kernels/folds.cuh"

typedef operand0 out;
typedef operand1 positions;
typedef operand2 in;
typedef operand3 starts;

constexpr int ITEMS = 8, BLOCK = FH_CUDA_THREADS, GROUPS = BLOCK / LANES;

template <class E, class Fold> struct arithmetic_scan : Fold {
    typedef E total;
    FH_INLINE E of(E x, Index) { return x; }
    FH_INLINE E value(E x) { return x; }
    FH_INLINE int64_t position(E) { return 0; }
};

/* -0 is the one number that changes no sum. */
template <class E> struct sum_scan : arithmetic_scan<E, adding_fold<E>> {
};
template <> struct sum_scan<fh_c128> : arithmetic_scan<fh_c128, adding_fold<fh_c128>> {
    FH_INLINE fh_c128 none() { return {-0.0, -0.0}; }
};
/* With their errors kept, regrouped terms lose nothing that a plain loop would keep. */
template <> struct sum_scan<double> : arithmetic_scan<long_sum, adding_fold<long_sum>> {
    FH_INLINE total none() { return {-0.0, 0}; }
    FH_INLINE total of(double x, Index) { return {x, 0}; }
    FH_INLINE double value(total x) { return x.value(); }
};

template <class E> struct product_scan : arithmetic_scan<E, product_fold<E>> {
};
template <> struct product_scan<double> : arithmetic_scan<ranged<double>, product_fold<double>> {
    FH_INLINE total of(double x, Index) { return split(x, 0); }
    FH_INLINE double value(total x) { return joined(x); }
};

/* The host sends elements of 8 bytes if positions need as many. */
template <class E, bool LARGEST> struct extreme_scan {
    typedef extreme_fold<E, LARGEST> order;
    typedef typename located<E>::type total;
    FH_INLINE total none() { return {0, order::none()}; }
    FH_INLINE total of(E x, Index i) { return {(decltype(total::first))i, x}; }
    FH_INLINE E value(total x) { return x.second; }
    FH_INLINE int64_t position(total x) { return x.first; }
    FOLD_FUNCTION total operator()(total x, total y) const
    {
        return order::takes(y.second, x.second) ? y : x;
    }
};
template <class E> using maximum_scan = extreme_scan<E, true>;
template <class E> using minimum_scan = extreme_scan<E, false>;

typedef SCAN<ELEMENT> rule;
typedef rule::total total;

/* Returns the total of the lanes before this one, and sets that of all. */
FH_INLINE total scan_lanes(total own, total &all)
{
    total before = rule::none();
#if LANES == 1
    all = own;
#elif LANES == 32
    typedef cub::WarpScan<total> warp_scan;
    __shared__ warp_scan::TempStorage storage[GROUPS];
    warp_scan(storage[threadIdx.x / LANES]).ExclusiveScan(own, before, rule::none(), rule(), all);
    __syncwarp();
#else
    typedef cub::BlockScan<total, BLOCK, cub::BLOCK_SCAN_WARP_SCANS> block_scan;
    __shared__ block_scan::TempStorage storage;
    block_scan(storage).ExclusiveScan(own, before, rule::none(), rule(), all);
    __syncthreads();
#endif
    return before;
}

FH_INLINE pack<total, ITEMS> read_items(Arguments a, const place &line, Index first, Index end)
{
    pack<in::stored, PACK> stored[ITEMS / PACK];
    EACH (k, ITEMS / PACK)
        stored[k] = in::fetch<PACK>(a, line.moved(a, 0, least<Index>(first + k * PACK, end - PACK)));
    pack<total, ITEMS> x;
    EACH (i, ITEMS)
        x.at[i] =
            first + i < end ? rule::of(in::cast(stored[i / PACK].at[i % PACK]), first + i) : rule::none();
    return x;
}

FH_INLINE void write_items(Arguments a, const place &line, Index first, Index end, total running,
                           const pack<total, ITEMS> &x)
{
    EACH (k, ITEMS / PACK) {
        pack<out::stored, PACK> values;
        pack<positions::stored, PACK> places;
        EACH (j, PACK) {
            running = rule()(running, x.at[k * PACK + j]);
            values.at[j] = out::cast(rule::value(running));
            places.at[j] = positions::cast(rule::position(running));
        }
        if (first + k * PACK < end) {
            out::deposit(a, line.moved(a, 0, first + k * PACK), values);
            positions::deposit(a, line.moved(a, 0, first + k * PACK), places);
        }
    }
}

/* Runs through this block's part of a line, and returns the total at its end. */
template <bool WRITES> FH_INLINE total scan_part(Arguments a, const place &line, total carried)
{
    const Index begin = blockIdx.y * (Index)a.scan.part_length;
    const Index end = least<Index>(begin + a.scan.part_length, a.length);
    for (Index chunk = begin; chunk < end; chunk += LANES * ITEMS) {
        const Index first = chunk + threadIdx.x % LANES * ITEMS;
        const pack<total, ITEMS> x = read_items(a, line, first, end);
        /* A lone thread keeps to the order of the elements. */
        total own = LANES == 1 ? carried : rule::none(), all;
        EACH (i, ITEMS)
            own = rule()(own, x.at[i]);
        const total before = scan_lanes(own, all);
        if (WRITES)
            write_items(a, line, first, end, LANES == 1 ? carried : rule()(carried, before), x);
        carried = LANES == 1 ? all : rule()(carried, all);
    }
    return carried;
}

#define FOR_LINES(line) \
    for (Index line = blockIdx.x * GROUPS + threadIdx.x / LANES; line < a.count; line += gridDim.x * GROUPS)

KERNEL(add_parts, BLOCK)
{
    if (stopped(a))
        return;
    FOR_LINES (line) {
        const total all = scan_part<false>(a, locate(a, 1, a.rank, line), rule::none());
        if (threadIdx.x % LANES == 0)
            store(a.scratch, blockIdx.y * a.count + line, all);
    }
}

KERNEL(scan, BLOCK)
{
    if (stopped(a))
        return;
    FOR_LINES (line) {
        const place p = locate(a, 1, a.rank, line);
        total carried = rule::of(starts::cast(starts::get(a, p)), 0);
        _Pragma("unroll 8") for (int part = 0; part < blockIdx.y; part++) carried =
            rule()(carried, load<total>(a.scratch, part * a.count + line));
        scan_part<true>(a, p, carried);
    }
}
