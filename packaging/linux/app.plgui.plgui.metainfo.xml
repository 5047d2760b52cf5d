<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.plgui.plgui</id>
  <name>plgui</name>
  <summary>Rescue shaken low-light photos</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Open a hand-held RAW photo, watch the camera's shake being found, and export a sharp picture with the noise
      removed. If the search goes wrong, drag the key points of the camera's path to correct it.
    </p>
    <ul>
      <li>Copes with long shakes, roll, street lamps and JPEG files</li>
      <li>Exports PNG, TIFF, JPEG and linear DNG, and never changes the original</li>
      <li>Runs on a plain CPU, and never uses the network</li>
    </ul>
  </description>
  <launchable type="desktop-id">app.plgui.plgui.desktop</launchable>
  <provides>
    <binary>plgui</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.4.0" date="2027-01-04"/>
    <release version="0.3.0" date="2027-01-04"/>
    <release version="0.2.0" date="2027-01-02"/>
  </releases>
</component>
