// js/pictures/cpu_conversion.ts is the other end.
#include <emscripten/bind.h>

#include <cstddef>

#include "guard.h"
#include "session/pictures.h"
#include "value_binding.h"

namespace sanderling {
namespace {

// Reads the doubles that JavaScript has staged, in turn.
class Numbers {
 public:
  template <class... Fields>
  void Read(Fields&... fields) {
    ((fields = static_cast<Fields>(*next_++)), ...);
  }

 private:
  const double* next_ = reinterpret_cast<const double*>(StagedBytes().data());
};

// Replaces the bytes of a picture, on the stack, with the tensor that the staged job describes.
void ConvertPicture(Session* session, int type, size_t rank) {
  Numbers numbers;
  Shape shape = Shape::Filled(rank, 0);
  for (int64_t& size : shape) numbers.Read(size);
  PictureJob job{};
  numbers.Read(job.width, job.height, job.is_channels_last, job.channel_count, job.plane_count);
  numbers.Read(job.box.left, job.box.top, job.box.width, job.box.height);
  for (size_t i = 0; i < job.channel_count; ++i) {
    auto& [mix, level, gain, bias, padding] = job.channels[i];
    numbers.Read(mix[0], mix[1], mix[2], level, gain, bias, padding);
  }
  for (size_t i = 0; i < job.plane_count; ++i) {
    auto& [offset, stride, depth, columns, rows] = job.planes[i];
    numbers.Read(offset, stride, depth);
    for (PlaneAxis* axis : {&columns, &rows}) numbers.Read(axis->size, axis->start, axis->length);
  }
  const Value bytes = PopValue();
  PushValue(PictureFeed(*session, job, bytes.tensor(), ElementTypeFromCode(type), shape));
}

}  // namespace

EMSCRIPTEN_BINDINGS(pictures) { Bind<ConvertPicture>("convertPicture"); }

}  // namespace sanderling
