/* The second process-management interface. It shares its library, and its job, with pmi.h. */
#ifndef PMI2_H_INCLUDED
#define PMI2_H_INCLUDED

#ifdef __cplusplus
extern "C" {
#endif

#define PMI2_SUCCESS 0
#define PMI2_FAIL (-1)
#define PMI2_ERR_INIT 1
#define PMI2_ERR_NOMEM 2
#define PMI2_ERR_INVALID_ARG 3
#define PMI2_ERR_INVALID_KEY 4
#define PMI2_ERR_INVALID_KEY_LENGTH 5
#define PMI2_ERR_INVALID_VAL 6
#define PMI2_ERR_INVALID_VAL_LENGTH 7
#define PMI2_ERR_INVALID_LENGTH 8

#define PMI2_ID_NULL (-1)
#define PMI2_MAX_KEYLEN 64
#define PMI2_MAX_VALLEN 1024
#define PMI2_MAX_ATTRVALUE 1024

int PMI2_Init(int* spawned, int* size, int* rank, int* appnum);
/* Nonzero once either interface is initialised. */
int PMI2_Initialized(void);
int PMI2_Finalize(void);
int PMI2_Abort(int flag, const char* message);

int PMI2_Job_GetId(char* id, int capacity);
/* The attributes are universeSize and PMI_process_mapping. */
int PMI2_Info_GetJobAttr(const char* name, char* value, int capacity, int* found);

/* A value can be read by all after the next fence. */
int PMI2_KVS_Put(const char* key, const char* value);
int PMI2_KVS_Fence(void);
/* If the value does not fit, `length` is minus the room that it needs. */
int PMI2_KVS_Get(const char* job_id, int source, const char* key, char* value, int capacity, int* length);

#ifdef __cplusplus
}
#endif

#endif
