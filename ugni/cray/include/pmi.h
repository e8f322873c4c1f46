/* The process-management interface, with Cray's extensions. Every call gives PMI_SUCCESS or an error. */
#ifndef PMI_H_INCLUDED
#define PMI_H_INCLUDED

#ifdef __cplusplus
extern "C" {
#endif

typedef int PMI_BOOL;
#define PMI_TRUE 1
#define PMI_FALSE 0

#define PMI_SUCCESS 0
#define PMI_FAIL (-1)
#define PMI_ERR_INIT 1
#define PMI_ERR_NOMEM 2
#define PMI_ERR_INVALID_ARG 3
#define PMI_ERR_INVALID_KEY 4
#define PMI_ERR_INVALID_KEY_LENGTH 5
#define PMI_ERR_INVALID_VAL 6
#define PMI_ERR_INVALID_VAL_LENGTH 7
#define PMI_ERR_INVALID_LENGTH 8
#define PMI_ERR_INVALID_NUM_ARGS 9
#define PMI_ERR_INVALID_ARGS 10
#define PMI_ERR_INVALID_NUM_PARSED 11
#define PMI_ERR_INVALID_KEYVALP 12
#define PMI_ERR_INVALID_SIZE 13

int PMI_Init(int* spawned);
int PMI_Initialized(PMI_BOOL* initialized);
int PMI_Finalize(void);
/* Ends the whole job. */
int PMI_Abort(int exit_code, const char* message);

int PMI_Get_rank(int* rank);
int PMI_Get_size(int* size);
int PMI_Get_universe_size(int* size);
/* Which command of an MPMD job this PE runs, and how many PEs that command has. */
int PMI_Get_appnum(int* appnum);
int PMI_Get_app_size(int appnum, int* size);
int PMI_Get_rank_in_app(int* rank);
int PMI_Get_version_info(int* major, int* minor, int* revision);

/* Node ids. The list is indexed by rank, and belongs to the library. */
int PMI_Get_nid(int rank, int* nid);
int PMI_Get_nidlist_ptr(void** nids);

/* The ranks on this node. */
int PMI_Get_numpes_on_smp(int* count);
int PMI_Get_pes_on_smp(int* ranks, int capacity);
int PMI_Get_clique_size(int* count);
int PMI_Get_clique_ranks(int ranks[], int capacity);

int PMI_Barrier(void);
/* From rank 0. */
int PMI_Bcast(void* buffer, int length);
/* On a Cray the order is fixed but is not that of the ranks, so send the rank along. */
int PMI_Allgather(void* in, void* out, int length);
int PMI_Allgather_on_smp(void* in, void* out, int length);
/* `lengths` is indexed by rank, and the output is packed. */
int PMI_Allgatherv(void* in, int length, void* out, int* lengths);

/* The job's one key-value space. A value can be read by all after the next barrier. */
int PMI_KVS_Get_my_name(char name[], int capacity);
int PMI_KVS_Get_name_length_max(int* length);
int PMI_KVS_Get_key_length_max(int* length);
int PMI_KVS_Get_value_length_max(int* length);
int PMI_KVS_Put(const char name[], const char key[], const char value[]);
int PMI_KVS_Commit(const char name[]);
int PMI_KVS_Get(const char name[], const char key[], char value[], int capacity);

#ifdef __cplusplus
}
#endif

#endif
