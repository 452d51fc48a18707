// Whether a shared library's calls of its own function can be taken over by another definition.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>

namespace spb::apps {

/// `inside` is any address in the library. One that was linked with -Bsymbolic calls its functions
/// directly, and so has no relocation that names them.
inline bool looks_up_symbol(const void* inside, std::string_view name) {
  Dl_info info{};
  void* library = nullptr;
  if (dladdr1(inside, &info, &library, RTLD_DL_LINKMAP) == 0) return false;
  std::map<Elf64_Sxword, Elf64_Xword> entries;
  for (const auto* each = static_cast<link_map*>(library)->l_ld; each->d_tag != DT_NULL; ++each)
    entries[each->d_tag] = each->d_un.d_val;  // NOLINT(cppcoreguidelines-pro-type-union-access)
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(entries[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(entries[DT_STRTAB]);
  const auto names_it = [&](Elf64_Sxword table, Elf64_Sxword size) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(entries[table]),
                                entries[size] / sizeof(Elf64_Rela));
    return std::ranges::any_of(relocations, [&](const Elf64_Rela& each) {
      return name == &names[symbols[ELF64_R_SYM(each.r_info)].st_name];
    });
  };
  // NOLINTEND(performance-no-int-to-ptr)
  return names_it(DT_JMPREL, DT_PLTRELSZ) || names_it(DT_RELA, DT_RELASZ);
}

}  // namespace spb::apps
