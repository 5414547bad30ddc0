_target_: cidersim.engine.executors.local.LocalExecutor
jobs: ${jobs}
