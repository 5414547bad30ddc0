"""What any study needs: seeds, a runner, executors, a store and tracking."""
