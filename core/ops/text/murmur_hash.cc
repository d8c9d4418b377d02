#include "ops/text/murmur_hash.h"

#include <bit>
#include <string_view>

namespace sanderling {
namespace {

uint32_t Hash(std::string_view key, uint32_t hash) {
  for (size_t start = 0; start < key.size(); start += 4) {
    uint32_t block = 0;
    const size_t length = key.copy(reinterpret_cast<char*>(&block), 4, start);
    hash ^= std::rotl(block * 0xcc9e2d51, 15) * 0x1b873593;
    if (length == 4) hash = std::rotl(hash, 13) * 5 + 0xe6546b64;
  }
  hash ^= static_cast<uint32_t>(key.size());
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}

}  // namespace

MurmurHash::MurmurHash(uint32_t seed, ElementType result)
    : Op("MurmurHash"), seed_(seed), result_(result) {}

Facts MurmurHash::Infer(const Inputs& in) const { return {in[0].Like(result_)}; }

Kernel MurmurHash::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return [this](const Call& call) {
    const Tensor& keys = call.input(0);
    const size_t width = ByteWidth(keys.type());
    for (size_t i = 0; i < keys.count(); ++i) {
      const std::string_view key = keys.type() == ElementType::kString
                                       ? keys.StringAt(i)
                                       : std::string_view(keys.data<char>() + i * width, width);
      call.out<uint32_t>()[i] = Hash(key, seed_);
    }
  };
}

}  // namespace sanderling
