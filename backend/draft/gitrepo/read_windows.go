package gitrepo

import "os"

// readFlags need nothing more here, where a folder cannot hold a FIFO.
const readFlags = os.O_RDONLY
