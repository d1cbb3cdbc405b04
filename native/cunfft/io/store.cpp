#include "cunfft/io/store.h"

#include <cfloat>
#include <optional>

#include "cunfft/core/error.h"

namespace cunfft {
namespace {

void refuseUnfit(const RowPeaks& peaks, const OutputFile& output) {
  const bool single = output.precision == Precision::float32;
  for (const double peak : peaks.values()) {
    const bool tooLarge = peak > (single ? FLT_MAX : DBL_MAX);
    const bool tooSmall = single && peak > 0 && peak < FLT_MIN;
    if (!tooLarge && !tooSmall) continue;
    throw Error(
        code::resultOverflow,
        text("precision: the result is too ", tooLarge ? "large" : "small", " for ",
             single ? "single precision; ask for double, or scale the input" : "double precision; scale the input"),
        "precision");
  }
}

}  // namespace

void storeValues(Device& device, const void* source, Precision arithmetic, const Block& block, Values values,
                 const OutputFile& output) {
  if (block.size() == 0) return;
  const int parts = values == Values::complex ? 2 : 1;
  const size_t sourceBytes = parts * realBytes(arithmetic);
  const size_t storedBytes = parts * realBytes(output.precision);
  std::optional<File> file;
  device.timeOnHost(Step::store, [&] {
    file.emplace(output.path, File::Access::write, output.field);
    if (device.threads().size() > 2) file->reserve(output.offset + (block.inArray(block.size() - 1) + 1) * storedBytes);
  });
  RowPeaks peaks(block);

  device.download(source, block.size() * sourceBytes, [&](std::byte* chunk, size_t offset, size_t bytes) {
    device.checkCanceled();
    const Range elements{static_cast<int64_t>(offset / sourceBytes), static_cast<int64_t>(bytes / sourceBytes)};
    withReal(arithmetic, [&]<class Real>(Real) { peaks.scan(elements, reinterpret_cast<const Real*>(chunk), parts); });
    std::vector<float> narrowed;
    if (storedBytes < sourceBytes) {
      const auto* wide = reinterpret_cast<const double*>(chunk);
      narrowed.assign(wide, wide + elements.count * parts);
      chunk = reinterpret_cast<std::byte*>(narrowed.data());
    }
    block.forEachFilePiece(elements, [&](Range piece) {
      file->write(chunk + (piece.first - elements.first) * storedBytes, piece.count * storedBytes,
                  output.offset + block.inArray(piece.first) * storedBytes);
    });
  });
  device.timeOnHost(Step::store, [&] { file->close(); });
  if (output.checksRange) refuseUnfit(peaks, output);
}

}  // namespace cunfft
