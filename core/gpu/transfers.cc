#include "gpu/transfers.h"

namespace sanderling::gpu {

Facts Upload::Infer(const Inputs& in) const { return {in[0].Like()}; }

Kernel Upload::Prepare(const Inputs& /*in*/, const Facts& /*out*/) const {
  return Kernel([this](const Call& call) {
           const Tensor& tensor = call.input(0);
           call.Set(0, tensor.is_on_device() ? tensor : device_.Upload(tensor));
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
           bool waits = false;
           for (size_t i = 0; i < call.input_count(); ++i) {
             const Tensor& source = call.input(i);
             if (source.count() > 0 && outputs_[i] && device_.leaves_output(*outputs_[i])) {
               call.Set(i, source);
               continue;
             }
             const Tensor& target = call.Allocate(i, source.type(), source.shape());
             if (source.count() > 0) device_.Download(source, target);
             waits = true;
           }
           if (waits) device_.Await();
         })
      .SettingOutputs()
      .Waiting();
}

}  // namespace sanderling::gpu
