/* PMIx. */
#include "wrap.h"

#include <pmix.h>

#define WRAP_PMIX(name, parameters, arguments)                                                     \
    WRAP_PLAIN(name, FAULT_PMIX, PMIX_ERR_NOMEM, pmix_status_t, parameters, arguments)

/* clang-format off */
WRAP_PMIX(PMIx_Init, (pmix_proc_t *self, pmix_info_t info[], size_t count), (self, info, count))
WRAP_PMIX(PMIx_Put, (pmix_scope_t scope, const char key[], pmix_value_t *value),
          (scope, key, value))
WRAP_PMIX(PMIx_Commit, (void), ())
WRAP_PMIX(PMIx_Fence, (const pmix_proc_t members[], size_t size, const pmix_info_t info[],
                       size_t count), (members, size, info, count))
WRAP_PMIX(PMIx_Get, (const pmix_proc_t *process, const char key[], const pmix_info_t info[],
                     size_t count, pmix_value_t **value), (process, key, info, count, value))
WRAP_PMIX(PMIx_Register_event_handler,
          (pmix_status_t codes[], size_t code_count, pmix_info_t info[], size_t count,
           pmix_notification_fn_t handler, pmix_hdlr_reg_cbfunc_t done, void *context),
          (codes, code_count, info, count, handler, done, context))
/* clang-format on */
