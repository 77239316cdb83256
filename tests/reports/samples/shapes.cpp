// Never run: the tests of reports take addresses from the marked calls.
#include <cstdio>

namespace engine
{
template <typename Vertex> struct Ring {
    __attribute__((noinline)) void fill(const Vertex *, int)
    {
        std::puts("store"); /* @method */
    }
};

namespace
{
inline __attribute__((always_inline)) void upload()
{
    std::puts("upload"); /* @hidden */
}
} // namespace

void render()
{
    upload();
    Ring<float>().fill(nullptr, 0);
}
} // namespace engine

int main()
{
    engine::render();
}
