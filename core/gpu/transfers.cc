#include "gpu/transfers.h"

namespace sanderling::gpu {

Facts Upload::Infer(const Inputs& in) const { return {in[0].Like()}; }

Kernel Upload::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return Kernel([this](const Call& call) {
           const Tensor& tensor = call.input(0);
           call.Set(0, IsOnDevice(tensor) ? tensor : device_.Upload(tensor));
         })
      .SettingOutputs();
}

Facts Download::Infer(const Inputs& in) const {
  Facts facts;
  for (size_t i = 0; i < in.size(); ++i) facts.push_back(in[i].Like());
  return facts;
}

Kernel Download::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return Kernel([this](const Call& call) {
           for (size_t i = 0; i < call.input_count(); ++i) {
             if (call.input(i).count() > 0) device_.Download(call.input(i), call.output(i));
           }
           device_.Await();
         })
      .Waiting();
}

}  // namespace sanderling::gpu
