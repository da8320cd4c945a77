// S2/top_k, one block for each row. The k-th largest of the threads' own maxima is a bound that few values reach,
// so a second pass collects those, and counting ranks them.
#include <torch/extension.h>

using Key = unsigned long long;  // A value's bits in an order that follows the value, and then its column.
constexpr int MOST_THREADS = 512, CAPACITY = 1024;

__device__ Key key_of(unsigned bits, int column) {
    return Key(bits ^ (bits & 0x8000 ? 0xFFFF : 0x8000)) << 32 | column;
}

template <int WIDTH, typename Visit>
__device__ void for_own_keys(const unsigned short* row, int columns, Visit visit) {
    struct alignas(2 * WIDTH) Pack { unsigned short bits[WIDTH]; };
#pragma unroll 4
    for (int first = threadIdx.x * WIDTH; first < columns; first += blockDim.x * WIDTH) {
        const Pack pack = *reinterpret_cast<const Pack*>(row + first);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) visit(key_of(pack.bits[i], first + i));
    }
}

__device__ int rank_of(Key key, const Key* keys, int count) {
    int larger = 0;
    for (int i = 0; i < count; i++) larger += keys[i] > key;
    return larger;
}

template <int WIDTH>
__global__ void top_k(const unsigned short* logits, unsigned short* values, int64_t* indices, int columns, int k) {
    __shared__ Key keys[CAPACITY], bound;
    __shared__ int found;
    const unsigned short* row = logits + int64_t(blockIdx.x) * columns;

    Key largest = 0;
    for_own_keys<WIDTH>(row, columns, [&](Key key) { largest = key > largest ? key : largest; });
    keys[threadIdx.x] = largest;
    if (threadIdx.x == 0) bound = 0;
    int count = blockDim.x;
    // More than one round is rare: only if the candidates overflow, and each round raises the bound.
    for (bool fits = false; !fits;) {
        __syncthreads();
        for (int i = threadIdx.x; i < count; i += blockDim.x)
            if (keys[i] && rank_of(keys[i], keys, count) == k - 1) bound = keys[i];
        if (threadIdx.x == 0) found = 0;
        __syncthreads();
        const Key least = bound;
        for_own_keys<WIDTH>(row, columns, [&](Key key) {
            if (key < least) return;
            const int place = atomicAdd(&found, 1);
            if (place < CAPACITY) keys[place] = key;
        });
        __syncthreads();
        fits = found <= CAPACITY;
        count = min(found, CAPACITY);
    }
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const int rank = rank_of(keys[i], keys, count), column = int(keys[i] & 0xFFFFFFFF);
        if (rank >= k) continue;
        values[int64_t(blockIdx.x) * k + rank] = row[column];
        indices[int64_t(blockIdx.x) * k + rank] = column;
    }
}

std::tuple<torch::Tensor, torch::Tensor> forward(torch::Tensor logits, int64_t k) {
    logits = logits.contiguous();
    const int rows = logits.size(0), columns = logits.size(1);
    auto values = torch::empty({rows, k}, logits.options());
    auto indices = torch::empty({rows, k}, logits.options().dtype(torch::kInt64));
    int threads = 32;
    while (threads < MOST_THREADS && (threads < 2 * k || threads * 32 < columns)) threads *= 2;
    auto kernel = columns % 8 == 0 ? top_k<8> : top_k<1>;
    kernel<<<rows, threads>>>(static_cast<const unsigned short*>(logits.data_ptr()),
                              static_cast<unsigned short*>(values.data_ptr()), indices.data_ptr<int64_t>(), columns, k);
    return {values, indices};
}
