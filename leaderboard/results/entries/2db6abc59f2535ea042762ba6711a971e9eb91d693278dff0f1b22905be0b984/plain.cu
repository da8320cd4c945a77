// S2/paged_attention. A block takes 256 tokens of one head for all four of its queries, with 16 threads to a token.
// A second kernel joins the blocks' partial sums.
#include <cuda_bf16.h>
#include <torch/extension.h>

constexpr int PAGE = 16, GROUP = 4, WIDTH = 128, PART = 256, LANES = WIDTH / 8, TEAMS = 8;

struct alignas(16) Pack { __nv_bfloat162 pairs[4]; };
struct Partial { float largest, total, sums[WIDTH]; };

__device__ void widen(const Pack& pack, float* to) {
    for (int i = 0; i < 4; i++) {
        const float2 pair = __bfloat1622float2(pack.pairs[i]);
        to[2 * i] = pair.x, to[2 * i + 1] = pair.y;
    }
}

__global__ void attend(const Pack* queries, const Pack* keys, const Pack* values, const int* pages, const int* lengths,
                       Partial* partials, int most_pages) {
    __shared__ float scores[GROUP][PART], sums[TEAMS][GROUP][WIDTH];
    const int head = blockIdx.y, heads = gridDim.y, sequence = blockIdx.z, first = blockIdx.x * PART;
    const int lane = threadIdx.x % LANES, team = threadIdx.x / LANES, count = min(lengths[sequence] - first, PART);
    if (count <= 0) return;
    const int first_query = (sequence * heads + head) * GROUP;
    const auto place_of = [&](int token) {
        const int64_t page = pages[sequence * most_pages + (first + token) / PAGE];
        return ((page * PAGE + token % PAGE) * heads + head) * LANES + lane;
    };

    float query[GROUP][8], row[8];
    for (int q = 0; q < GROUP; q++) widen(queries[(first_query + q) * LANES + lane], query[q]);
#pragma unroll 4
    for (int start = 0; start < count; start += TEAMS) {
        widen(keys[place_of(min(start + team, count - 1))], row);
        for (int q = 0; q < GROUP; q++) {
            float score = 0;
            for (int i = 0; i < 8; i++) score += query[q][i] * row[i];
            for (int step = LANES / 2; step; step /= 2) score += __shfl_xor_sync(~0u, score, step);
            if (lane == 0) scores[q][start + team] = score * rsqrtf(WIDTH);
        }
    }
    __syncthreads();

    // Each of the four warps turns one query's scores into weights.
    float* own = scores[threadIdx.x / 32];
    float largest = -INFINITY, total = 0;
    for (int token = threadIdx.x % 32; token < count; token += 32) largest = fmaxf(largest, own[token]);
    for (int step = 16; step; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, step));
    for (int token = threadIdx.x % 32; token < count; token += 32) total += own[token] = __expf(own[token] - largest);
    for (int step = 16; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
    Partial* results = partials + int64_t(first_query) * gridDim.x + blockIdx.x;
    if (threadIdx.x % 32 == 0) {
        results[threadIdx.x / 32 * gridDim.x].largest = largest;
        results[threadIdx.x / 32 * gridDim.x].total = total;
    }
    __syncthreads();

    float sum[GROUP][8] = {};
#pragma unroll 4
    for (int token = team; token < count; token += TEAMS) {
        widen(values[place_of(token)], row);
        for (int q = 0; q < GROUP; q++)
            for (int i = 0; i < 8; i++) sum[q][i] += scores[q][token] * row[i];
    }
    for (int q = 0; q < GROUP; q++)
        for (int i = 0; i < 8; i++) sums[team][q][8 * lane + i] = sum[q][i];
    __syncthreads();
    for (int q = 0; q < GROUP; q++) {
        float whole = 0;
        for (int other = 0; other < TEAMS; other++) whole += sums[other][q][threadIdx.x];
        results[q * gridDim.x].sums[threadIdx.x] = whole;
    }
}

__global__ void join(const Partial* partials, const int* lengths, __nv_bfloat16* out, int parts) {
    const int query = blockIdx.y * gridDim.x + blockIdx.x, used = (lengths[blockIdx.y] + PART - 1) / PART;
    const Partial* own = partials + int64_t(query) * parts;
    float largest = -INFINITY, total = 0, sum = 0;
    for (int part = 0; part < used; part++) largest = fmaxf(largest, own[part].largest);
    for (int part = 0; part < used; part++) {
        const float weight = __expf(own[part].largest - largest);
        total += weight * own[part].total;
        sum += weight * own[part].sums[threadIdx.x];
    }
    out[query * WIDTH + threadIdx.x] = __float2bfloat16(sum / total);
}

torch::Tensor forward(torch::Tensor queries, torch::Tensor keys, torch::Tensor values, torch::Tensor pages,
                      torch::Tensor lengths) {
    const int batch = queries.size(0), heads = keys.size(2), parts = (pages.size(1) * PAGE + PART - 1) / PART;
    auto out = torch::empty_like(queries);
    auto scratch = torch::empty({batch * heads * GROUP * parts, WIDTH + 2}, queries.options().dtype(torch::kFloat32));
    auto* partials = static_cast<Partial*>(scratch.data_ptr());
    const auto packs = [](const torch::Tensor& tensor) { return static_cast<const Pack*>(tensor.data_ptr()); };
    attend<<<dim3(parts, heads, batch), TEAMS * LANES>>>(packs(queries), packs(keys), packs(values), pages.data_ptr<int>(),
                                                         lengths.data_ptr<int>(), partials, pages.size(1));
    join<<<dim3(heads * GROUP, batch), WIDTH>>>(partials, lengths.data_ptr<int>(),
                                                static_cast<__nv_bfloat16*>(out.data_ptr()), parts);
    return out;
}
