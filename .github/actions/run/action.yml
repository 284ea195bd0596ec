name: Run in a Draftbox sandbox
description: Runs a script on a draft of the checkout, away from the runner's tokens, files and network.

inputs:
  run:
    description: The script, for bash with -e and pipefail.
    required: true
  working-directory:
    description: Where it starts, within the checkout.
    default: .
  profile:
    description: A built-in profile, or a file, which is then trusted.
  net:
    description: The network mode, which is none, listed or public.
  allow:
    description: The hosts that it may reach, as HOST[:PORT], *.DOMAIN or packages.
  env:
    description: Its variables, one to a line, as NAME=VALUE, or as NAME to pass the step's own.
  timeout:
    description: How long it may take, such as 10m.
  apply:
    description: Whether its changes are written to the checkout if it succeeds.
    default: "false"
  archive:
    description: The path or https URL of Draftbox's archive. Without it, the draftbox on PATH is used, or else one is built.
  sha256:
    description: The archive's checksum.

outputs:
  exit-code:
    description: The script's exit code, or Draftbox's own from 124 up.
    value: ${{ steps.run.outputs.exit-code }}
  changed:
    description: Whether it changed files that git does not ignore.
    value: ${{ steps.run.outputs.changed }}
  patch:
    description: A file for git apply, with the changes that were not applied. Empty if there are none.
    value: ${{ steps.run.outputs.patch }}

# An expression in a script would be run as code, so inputs go only through the environment.
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/find.sh"
      env:
        INPUT_ARCHIVE: ${{ inputs.archive }}
        INPUT_SHA256: ${{ inputs.sha256 }}
    - id: prepare
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/prepare.sh"
      env:
        DRAFTBOX_PROGRAMS: ${{ steps.find.outputs.programs }}
    - id: run
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        DRAFTBOX_PROGRAMS: ${{ steps.find.outputs.programs }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_NET: ${{ inputs.net }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_APPLY: ${{ inputs.apply }}
