/* reduce. The axes below `split` are folded; FLAT says that there is one. `lanes` threads in each of `parts`
   blocks share a result, and if there are several parts `merge` finishes the job.

   In rows, packs run along the first folded axis and lanes are neighbouring threads. With COLUMNS they run
   along the first kept axis, so a thread works on PACK results, and its neighbours on the next ones. */
#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/program.cuh"

typedef FOLD<ELEMENT> fold;
typedef fold::term term;
typedef fold::total total;
typedef operand0 first_result;
typedef operand1 second_result;
typedef operand2 centres;
typedef operand3 elements; /* no memory: its route leads from the program to the fold */

constexpr int WIDTH = COLUMNS ? PACK : 1, DEPTH = PACK / WIDTH, BLOCK = FH_CUDA_THREADS;
enum { NO_FINISH, ROOT, INVERSE_ROOT, LOGARITHM, LESS_ONE };

/* The last argument tells the fold, where the type of the total does not. */
template <class T> FH_INLINE T finished(Arguments, T y, double, const void *)
{
    return y;
}

FH_INLINE double finished(Arguments a, long_sum sum, double, const void *)
{
    const double y = a.reduce.divisor == 1 ? sum.scaled() : sum.scaled() / a.reduce.divisor;
    if (FINISH == LOGARITHM)
        return log_of_scaled_sum(y, sum.scale());
    const double whole = sum.scale() == 1 ? y : y * (1 / FH_SUM_SCALE);
    return a.reduce.addend != 0 ? whole + a.reduce.addend : whole;
}

FH_INLINE double finished(Arguments a, double y, double, const sum_fold<float> *)
{
    return finished(a, long_sum{y, 0}, 0, nullptr);
}

FH_INLINE fh_c128 finished(Arguments a, two<long_sum> z, double, const void *)
{
    return {finished(a, z.first, 0, nullptr), finished(a, z.second, 0, nullptr)};
}

FH_INLINE double finished(Arguments a, moments m, double, const void *)
{
    const pair64 y = add_to_squares(m.squares / a.reduce.divisor, m.scale, a.reduce.addend);
    return FINISH == NO_FINISH ? y.hi / y.lo / y.lo
           : FINISH == ROOT    ? f64_sqrt(y.hi) / y.lo
                               : y.lo / f64_sqrt(y.hi);
}

FH_INLINE double finished(Arguments, fh_c128 terms, double peak, const exponentials_fold<ELEMENT> *)
{
    const double excess = terms.re + (terms.im - 1);
    return FINISH == NO_FINISH  ? terms.re + terms.im
           : FINISH == LESS_ONE ? excess
                                : log1p_around(excess, peak);
}

FH_INLINE double centre_at(Arguments a, const place &p)
{
    return centres::cast(centres::get(a, p));
}

template <class Second = second_result> FH_INLINE void put_results(Arguments a, const place &p, total all)
{
    double centre = centre_at(a, p);
    auto results = fold::results(all, centre, a.reduce.elements);
    first_result::put(a, p, first_result::cast(finished(a, results.first, centre, (const fold *)nullptr)));
    if constexpr (Second::access != FH_SCALAR)
        Second::put(a, p, Second::cast(results.second));
}

template <int N> FH_INLINE term term_of(Arguments a, const inputs<N> &x, int j, double centre, Index position)
{
    return fold::of((ELEMENT)elements::cast(x.compute(a, j)), centre, position);
}

/* Folds every `step`th pack from `first` on, UNROLL at a time. */
FH_INLINE void gather_totals(Arguments a, const place &base, Index first, Index step, total *totals)
{
    const Index length = a.length;
    double centre[WIDTH];
    EACH (w, WIDTH) {
        centre[w] = centre_at(a, base.moved(a, COLUMNS ? a.split : 0, w));
        totals[w] = fold::none();
    }
    for (Index i = first; i < length; i += step * UNROLL) {
        inputs<PACK> x[UNROLL];
        EACH (u, UNROLL)
            x[u].fetch(a,
                       locate(a, 0, FLAT ? 1 : a.split, least<Index>(i + u * step, length - 1), DEPTH, base),
                       COLUMNS ? a.split : 0);
        EACH (w, WIDTH) {
            pack<term, UNROLL> terms;
            EACH (u, UNROLL) {
                pack<term, DEPTH> deep;
                EACH (j, DEPTH)
                    deep.at[j] = term_of(a, x[u], w + j, centre[w],
                                         least<Index>(i + u * step, length - 1) * DEPTH + j);
                term joined = join_pack(deep, fold());
                terms.at[u] = i + u * step < length ? joined : fold::none();
                if (!COLUMNS)
                    totals[w] = fold()(totals[w], terms.at[u]);
            }
            if (COLUMNS)
                totals[w] = fold()(totals[w], join_pack(terms, fold()));
        }
    }
    for (Index i = first; FLAT && DEPTH > 1 && i < a.tail; i += step) {
        inputs<1> x;
        x.get(a, base.moved(a, 0, length * DEPTH + i));
        totals[0] = fold()(totals[0], term_of(a, x, 0, centre[0], length * DEPTH + i));
    }
}

KERNEL(reduce, BLOCK)
{
    if (stopped(a))
        return;
    const int lanes = a.lanes, groups = BLOCK / lanes, near = COLUMNS ? groups : 1;
    const int lane = threadIdx.x / near % lanes, group = COLUMNS ? threadIdx.x % groups : threadIdx.x / lanes;
    const Index count = a.count;
    for (Index first = blockIdx.x * groups; first < count; first += gridDim.x * groups) {
        const Index item = first + group;
        const place base = locate(a, a.split, a.rank, least<Index>(item, count - 1), WIDTH);
        total totals[WIDTH];
        gather_totals(a, base, blockIdx.y * lanes + lane, a.parts * lanes, totals);
        EACH (w, WIDTH) {
            total all = join_threads<BLOCK>(totals[w], near, near * lanes, fold());
            if (lane != 0 || item >= count)
                continue;
            if (a.parts > 1)
                store(a.scratch, ((int64_t)item * WIDTH + w) * a.parts + blockIdx.y, all);
            else
                put_results(a, base.moved(a, COLUMNS ? a.split : 0, w), all);
        }
    }
}

/* Here `count` is of results, each with `length` totals in the scratch space. */
KERNEL(merge, BLOCK)
{
    if (stopped(a))
        return;
    const int lanes = a.lanes, groups = BLOCK / lanes, lane = threadIdx.x % lanes;
    for (Index first = blockIdx.x * groups; first < a.count; first += gridDim.x * groups) {
        const Index result = first + threadIdx.x / lanes;
        total all = fold::none();
        for (int part = lane; result < a.count && part < a.length; part += lanes)
            all = fold()(all, load<total>(a.scratch, result * a.length + part));
        all = join_threads<BLOCK>(all, 1, lanes, fold());
        if (lane == 0 && result < a.count)
            put_results(a,
                        locate(a, a.split, a.rank, result / WIDTH, WIDTH)
                            .moved(a, COLUMNS ? a.split : 0, result % WIDTH),
                        all);
    }
}
