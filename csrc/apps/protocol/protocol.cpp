// Names the protocol of each flow in a capture, and counts packets, bytes and flows for each.
#include <memory>
#include <variant>
#include <vector>

#include "apps/common/packets/packet_chain.hpp"
#include "spbench/output_file.hpp"

namespace spb::apps::protocol {
namespace {

class Protocol final : public PacketChain<Packet, std::monostate> {
 public:
  explicit Protocol(const Setup& setup) : PacketChain(setup), output_(setup) {}

  std::vector<OperatorSpec> operators() override {
    return {identify([](Packet&, Table::Flow*) {})};
  }
  std::unique_ptr<BatchSink> make_sink() override { return std::make_unique<Writer>(*this); }
  [[nodiscard]] bool ordered() const override { return false; }

 private:
  /// A flow's first packets pass before its protocol is known, so the totals come at the end.
  class Writer final : public BatchSink {
   public:
    explicit Writer(Protocol& application) : application_(&application) {}
    void write(Batch& /*batch*/) override {}
    std::uint64_t close() override {
      const std::string table = application_->totals();
      application_->output_.write(table);
      application_->output_.close();
      return Digest::of(table);
    }

   private:
    Protocol* application_;
  };

  OutputFile output_;
};

}  // namespace
}  // namespace spb::apps::protocol

SPB_APPLICATION(setup) { return std::make_unique<spb::apps::protocol::Protocol>(setup); }
