# For a team with its own Prefect server and process work pool; `shoal serve` does not read this file.
# Run `prefect deploy --all` in this folder. The worker needs Shoal installed, and this folder at the same path.
# A deployment replaces any other of its name, so rename these if several projects share the server.
build:
  - prefect.deployments.steps.run_shell_script:
      id: folder
      script: pwd
      stream_output: false

# The flows work on the project where it is: a clone would have neither its inputs nor its cache.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ folder.stdout }}"

deployments:
  - name: refresh
    entrypoint: shoal.flows.refresh.refresh_flow
    parameters: {project: "{{ folder.stdout }}", jobs: 1}
    schedules:
      - {cron: "0 2 * * *", timezone: UTC}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    work_pool: {name: shoal}

  # Give `setting` and `values` when you start a run.
  - name: sweep
    entrypoint: shoal.flows.sweep.sweep_flow
    parameters: {project: "{{ folder.stdout }}", jobs: 1}
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
    work_pool: {name: shoal}
