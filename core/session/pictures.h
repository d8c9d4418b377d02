#ifndef SANDERLING_SESSION_PICTURES_H_
#define SANDERLING_SESSION_PICTURES_H_

#include "kernels/vision/picture.h"
#include "session/session.h"

namespace sanderling {

// A feed for `session`, made from the `bytes` of a picture. `shape` has the job's elements.
Tensor PictureFeed(Session& session, const PictureJob& job, const Tensor& bytes, ElementType type,
                   const Shape& shape);

}  // namespace sanderling

#endif  // SANDERLING_SESSION_PICTURES_H_
