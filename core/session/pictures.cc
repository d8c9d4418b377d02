#include "session/pictures.h"

#include "kernels/elementwise/convert.h"

namespace sanderling {

Tensor PictureFeed(Session& session, const PictureJob& job, const Tensor& bytes, ElementType type,
                   const Shape& shape) {
  using enum ElementType;
  Tensor floats = session.NewTensor(kFloat32, shape);
  const Tensor scratch =
      session.NewTensor(kUint8, {static_cast<int64_t>(PictureScratchBytes(job))});
  ResamplePicture(job, bytes.data<uint8_t>(), floats.data<float>(), scratch.data());
  if (type == kFloat32) return floats;
  Tensor feed = session.NewTensor(type, shape);
  ConvertElements(kFloat32, floats.data(), type, feed.data(), feed.count());
  return feed;
}

}  // namespace sanderling
