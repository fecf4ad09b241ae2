# Renders an Anim script as a PNG sequence, in parts, and joins the frames into an MP4. See farming.md.
specificationVersion: jobtemplate-2023-09
name: Anim render
parameterDefinitions:
  - name: Script
    description: The script to render.
    type: PATH
    objectType: FILE
    dataFlow: IN
  - name: Output
    description: The folder for the frames and the film.
    type: PATH
    objectType: DIRECTORY
    dataFlow: INOUT
  - name: Parts
    description: How many tasks share the frames.
    type: INT
    minValue: 1
    default: 8
  - name: Rate
    description: The script's frames per second.
    type: FLOAT
    default: 60
steps:
  - name: Render
    parameterSpace:
      taskParameterDefinitions:
        - name: Part
          type: INT
          range: "1-{{Param.Parts}}"
    script:
      actions:
        onRun:
          command: anim
          args:
            - render
            - "{{Param.Script}}"
            - --output={{Param.Output}}/%04d.png
            - --part={{Task.Param.Part}}/{{Param.Parts}}
            # A task that is tried again carries on where it stopped.
            - --resume
  - name: Join
    dependencies:
      - dependsOn: Render
    script:
      actions:
        onRun:
          command: ffmpeg
          args:
            - -y
            - -framerate
            - "{{Param.Rate}}"
            - -i
            - "{{Param.Output}}/%04d.png"
            # Video needs an even size.
            - -vf
            - pad=ceil(iw/2)*2:ceil(ih/2)*2
            - -pix_fmt
            - yuv420p
            # Names the matrix that ffmpeg converts with, so that players need not guess.
            - -colorspace
            - smpte170m
            - "{{Param.Output}}/film.mp4"
