// A deferred digest is that of the same bytes hashed as they came.
#include "apps/common/video/deferred_digest.hpp"

#include "support.hpp"

namespace spb::detail::testing {
namespace {

TEST(DeferredDigest, EqualsThePlainDigestHoweverFramesAreChangedRepeatedOrFlushed) {
  Random random(15);
  for (int trial = 0; trial < 200; ++trial) {
    const auto size = random.between<std::size_t>(1, 700);
    std::vector<std::string> originals(random.between<std::size_t>(1, 4));
    for (std::string& each : originals) each = random.text("ab", size, size);
    std::vector<std::string> drawn = originals;
    apps::DeferredDigest deferred(random.one_of(std::vector<std::size_t>{0, 500, 1'000'000}));
    std::string all;
    apps::Changes changes;
    for (std::size_t frame = 0; frame < 20; ++frame) {
      const std::size_t place = frame % originals.size();
      for (int marks = random.between(-6, 5); marks > 0; --marks)
        drawn[place][random.between<std::size_t>(0, size - 1)] = random.one_of(std::string("axy"));
      all += drawn[place];
      changes.find(originals[place], drawn[place]);
      random.between(0, 9) == 0 ? deferred.add(drawn[place])
                                : deferred.add(originals[place], changes);
    }
    ASSERT_EQ(deferred.value(), Digest::of(all)) << "trial " << trial;
  }
}

TEST(DeferredDigest, AnInputThatLoopsIsNotHashedBeforeTheEnd) {
  std::string original(4096, 'a');
  std::string drawn = original;
  drawn[100] = 'x';
  apps::Changes changes;
  changes.find(original, drawn);
  EXPECT_LT(changes.memory(), 200U);
  apps::DeferredDigest deferred(2048);
  for (int pass = 0; pass < 50; ++pass) deferred.add(original, changes);
  // Only a hash that is made after this change can reflect it.
  original[0] = drawn[0] = 'z';
  Digest plain;
  for (int pass = 0; pass < 50; ++pass) plain.add(drawn);
  EXPECT_EQ(deferred.value(), plain.value());
}

}  // namespace
}  // namespace spb::detail::testing
