// Appended to the threaded glue. The package starts the workers, since only it knows where its own
// script is, and how this host starts one.
PThread.allocateUnusedWorker = () => PThread.unusedWorkers.push(Module['spawnThread']());
