/* The filter 32000, which is h5py's: a chunk as liblzf compresses it. The third parameter is the chunk's size. */
#include "io/formats/hdf5_array.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>

enum { LZF_FILTER = 32000, MOST_EXPANSION = 88 }; /* Three bytes stand for 264 at most. */

static size_t decode(unsigned flags, size_t count, const unsigned parameters[], size_t bytes, size_t *room,
                     void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE) || !bytes || bytes > UINT_MAX)
        return 0;
    size_t most = QL_MIN(bytes * MOST_EXPANSION, UINT_MAX);
    for (size_t size = QL_MIN(count > 2 && parameters[2] ? parameters[2] : bytes, most);;
         size = QL_MIN(2 * size, most)) {
        void *out = H5allocate_memory(size, false);
        if (!out)
            return 0;
        errno = 0;
        size_t made = lzf_decompress(*buffer, (unsigned)bytes, out, (unsigned)size);
        bool needs_room = errno == E2BIG;
        H5free_memory(made ? *buffer : out);
        if (made) {
            *buffer = out;
            *room = size;
        }
        if (made || !needs_room || size == most)
            return made;
    }
}

void ql_hdf5_offer_lzf(H5Z_filter_t filter)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = 1, .name = "lzf",
                                     .filter = decode};
    if (filter == LZF_FILTER)
        H5Zregister(&lzf);
}
