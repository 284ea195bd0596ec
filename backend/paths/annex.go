package paths

// Annex is the folder, in the user's home, for the VM of a [Home] whose own path is too long for Lima's sockets.
const Annex = ".draftbox-vm"
