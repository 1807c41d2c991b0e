scorecardRoot: results
targets:
  old: {command: ./agent.sh, env: {MODE: careful, TONE: dry}}
  new: {command: ./agent.sh, env: {MODE: hasty, TONE: warm}}
