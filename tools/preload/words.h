/* For a stand-in that passes arguments on without knowing their types. Ints and pointers both travel in whole
 * registers or stack slots, so each is taken as a word. */
#pragma once

typedef void* word;

#define WORDS_1 a
#define WORDS_2 WORDS_1, b
#define WORDS_3 WORDS_2, c
#define WORDS_4 WORDS_3, d
#define WORDS_5 WORDS_4, e
#define WORDS_6 WORDS_5, f
#define WORDS_7 WORDS_6, g
#define WORDS_8 WORDS_7, h
#define WORDS_9 WORDS_8, i
#define WORDS_10 WORDS_9, j
#define WORDS_11 WORDS_10, k
#define WORDS_12 WORDS_11, l
#define TAKES_1 word a
#define TAKES_2 TAKES_1, word b
#define TAKES_3 TAKES_2, word c
#define TAKES_4 TAKES_3, word d
#define TAKES_5 TAKES_4, word e
#define TAKES_6 TAKES_5, word f
#define TAKES_7 TAKES_6, word g
#define TAKES_8 TAKES_7, word h
#define TAKES_9 TAKES_8, word i
#define TAKES_10 TAKES_9, word j
#define TAKES_11 TAKES_10, word k
#define TAKES_12 TAKES_11, word l
#define LAST_1 a
#define LAST_2 b
#define LAST_3 c
#define LAST_4 d
#define LAST_5 e
#define LAST_6 f
#define LAST_7 g
#define LAST_8 h
#define LAST_9 i
#define LAST_10 j
