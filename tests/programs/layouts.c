/* Compiles only if the public structures have the sizes and offsets that programs rely on. */
#include <dmapp.h>

#define SIZE(type, bytes) typedef char size_of_##type[sizeof(type) == (bytes) ? 1 : -1]
#define OFFSET(field, bytes) \
  typedef char offset_of_##field[offsetof(gni_post_descriptor_t, field) == (bytes) ? 1 : -1]

SIZE(gni_post_descriptor_t, 184);
SIZE(gni_mem_handle_t, 16);
SIZE(gni_version_info_t, 176);
SIZE(gni_revision_info_t, 136);
SIZE(gni_smsg_attr_t, 56);
SIZE(gni_msgq_attr_t, 28);
SIZE(gni_msgq_ep_attr_t, 4112);
SIZE(gni_dqueue_in_attr_t, 40);
SIZE(gni_dqueue_out_attr_t, 32);
SIZE(gni_ce_result_t, 24);
SIZE(gni_ct_put_post_descriptor_t, 56);
SIZE(gni_ct_get_post_descriptor_t, 72);
SIZE(gni_ct_amo_post_descriptor_t, 96);
SIZE(gni_ct_cqw_post_descriptor_t, 40);
SIZE(gni_error_event_t, 48);
SIZE(gni_bi_desc_t, 16);
SIZE(gni_ntt_entry_t, 12);
SIZE(gni_ntt_descriptor_t, 24);
SIZE(gni_job_limits_t, 36);
SIZE(dmapp_seg_desc_t, 48);
OFFSET(type, 36);
OFFSET(local_addr, 48);
OFFSET(remote_mem_hndl, 80);
OFFSET(src_cq_hndl, 112);
OFFSET(amo_cmd, 136);
OFFSET(ce_cmd, 168);
