scorecardRoot: results
targets:
  old: {command: ./agent.sh, env: {MODE: careful}}
  new: {command: ./agent.sh, env: {MODE: hasty}}
  notes: {command: ./agent.sh, env: {MODE: careful}, readable: [notes]}
  # The scripted target was given --system-prompt persona.md and --patch no-web.yml.
