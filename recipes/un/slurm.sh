#!/usr/bin/env bash
# An example for Slurm, which has NOT been run: adapt the resources to your cluster. Submit it again to resume.
# usage: slurm.sh PREFIX    (in the activated environment, with WORK on a shared file system)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/settings.sh"
export HERE=$here CORPUS=$1 NAMES
NAMES=$(for target in "${targets[@]}"; do printf '%s ' "$target"-{1,2,3}; done)

prepared=$(sbatch --parsable --time 4:00:00 --mem 16G <<'END'
#!/usr/bin/env bash
source "$HERE/settings.sh"
step split python "$HERE/split.py" "$CORPUS" --output "$work/text" "${sizes[@]}"
END
)

trained=$(sbatch --parsable --dependency "afterok:$prepared" --array "0-$((3 * ${#targets[@]} - 1))" \
  --gpus 1 --time 48:00:00 --mem 32G <<'END'
#!/usr/bin/env bash
read -ra names <<<"$NAMES"
"$HERE/train.sh" "${names[SLURM_ARRAY_TASK_ID]}"
END
)

sbatch --dependency "afterok:$trained" --nodes 2 --ntasks-per-node 1 --gpus-per-node 4 --cpus-per-task 16 \
  --time 24:00:00 --mem 64G <<'END'
#!/usr/bin/env bash
leader=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export LAUNCH="srun torchrun --nnodes $SLURM_NNODES --nproc-per-node 4 --rdzv-backend c10d --rdzv-id $SLURM_JOB_ID \
  --rdzv-endpoint $leader:29400 --no-python"
"$HERE/run.sh" "$CORPUS"
END
