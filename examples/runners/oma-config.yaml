# yaml-language-server: $schema=../../schemas/oma-config.schema.json
# A task picks one of these with `runner: NAME`, or with --runner NAME. `oma doctor` tries them all.
runners:
  box:
    container: { image: oma-worker, cpus: 2, memory_mb: 4096 }
    pass_env: [ANTHROPIC_API_KEY]
  workstation:
    ssh: build.example.com
    path: [/opt/node/bin]
  cluster:
    slurm: { partition: batch, cpus: 4, memory_mb: 8192 }
  cloud:
    kubernetes: { image: registry.example.com/oma-worker:1, namespace: oma, cpus: 2, memory_mb: 4096 }
    pass_env: [ANTHROPIC_API_KEY]
