/* The driver takes this from the archive if the program has objects without the hooks, which may poll unseen.
 */
const char gnisim_rma_has_plain_code = 1;
