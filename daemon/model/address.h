#pragma once

#include <string_view>

namespace tw {

// Whether `text` is one plain ASCII "local@domain", which can stand in a mail's header and envelope as it
// is. Quoted forms and the old routing signs "%" and "!" are not.
bool is_mail_address(std::string_view text);

}  // namespace tw
