"""Every command's name, icon, keys and tooltip, and where it stands in the menus."""

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QWidget

from plgui.gui import theme
from plgui.gui.state.rendering import View

GESTURES = {
    "See the original": "hold O",
    "Zoom, pan": "wheel, drag or arrow keys",
    "Switch between fit and 100%": "double-click the photo",
    "Move the region, or the split": "drag; Shift or Alt with arrow keys",
    "Resize the region": "drag a corner",
    "Select several photos": "Ctrl or Shift, with a click",
    "Pick or paint the middle of the view": "Enter",
    "Nudge the selected point, or the path": "arrow keys; Shift for whole pixels",
    "Add or pin a point": "double-click the path or the point",
    "Pan while painting": "drag with the right button",
    "Reset a slider": "double-click its name",
}


class Actions:
    def __init__(self, window: QWidget) -> None:
        def action(text: str, icon: str, keys: str, tip: str, checkable: bool = False) -> QAction:
            made = QAction(theme.icon(icon), text, window)
            made.setShortcuts([QKeySequence(key) for key in keys.split()])
            native = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            made.setToolTip(f"{tip} ({native})" if keys else tip)
            made.setCheckable(checkable)
            return made

        self.open = action("&Open…", "folder-open-outline", "Ctrl+O", "Open one photo, or several")
        self.open_folder = action(
            "Open a &folder…", "folder-multiple-image", "Ctrl+Shift+O", "Open and analyse a shoot"
        )
        self.sample = action("Open the &sample", "image-outline", "", "Open a shaken photo to try")
        self.previous_photo = action("Pre&vious photo", "arrow-left", "Ctrl+Left", "Open the previous photo")
        self.next_photo = action("&Next photo", "arrow-right", "Ctrl+Right", "Open the next photo")
        self.export = action("&Export…", "export-variant", "Ctrl+E Ctrl+S", "Save as PNG, TIFF, JPEG or linear DNG")
        self.export_selected = action(
            "Export se&lected…", "export-variant", "Ctrl+Shift+E", "Export the selected photos"
        )
        self.export_all = action("Export &all…", "export-variant", "", "Export every photo that the filter shows")
        self.reveal = action("Show result in the file &manager", "folder-search-outline", "", "Show the exported file")
        self.save_and_return = action(
            "Save and re&turn",
            "content-save-outline",
            "Ctrl+Return",
            "Replace the photo's file by this result, and quit",
        )
        self.import_kernel = action(
            "&Import a kernel…", "import", "", "Use a known blur, or a lamp cropped from a photo"
        )
        self.export_kernel = action("Export the &kernel…", "export", "", "Save the blur as .npy or PNG")
        self.quit = action("&Quit", "exit-to-app", "Ctrl+Q", "Quit")

        self.undo = action("&Undo", "undo", "Ctrl+Z", "Undo")
        self.redo = action("&Redo", "redo", "Ctrl+Shift+Z Ctrl+Y", "Redo")
        self.copy = action(
            "&Copy adjustments", "content-copy", "Ctrl+C Ctrl+Shift+C", "Copy this photo's sliders and look"
        )
        self.paste = action(
            "&Paste adjustments", "content-paste", "Ctrl+V Ctrl+Shift+V", "Paste them on the selected photos"
        )
        self.undo_paste = action("Undo the pas&te", "undo-variant", "", "Take the last paste back, on all its photos")
        self.select_all = action(
            "Select &all photos", "select-all", "Ctrl+A", "Select every photo that the filter shows"
        )
        self.pick_grey = action("Pick &grey", "eyedropper", "W", "Click something grey or white in the photo", True)

        self.find = action("&Find shake", "auto-fix", "Ctrl+F", "Search the region afresh")
        self.refine = action("&Refine", "target", "Ctrl+R", "Search on from this path, leaving pinned points alone")
        self.stop = action("&Stop", "stop", "Esc", "Stop the search or the export, or put the tool down")
        self.best = action("&Back to best", "star-outline", "Ctrl+B", "Return to the path that is rated best")
        self.analyse = action(
            "&Analyse the shoot", "playlist-check", "", "Find every photo's shake in the background", True
        )
        self.snapshot = action(
            "Take a s&napshot", "camera-plus-outline", "S", "Keep this version to compare with later"
        )
        self.compare = action("&Compare", "view-column-outline", "C", "Snapshots and other paths, side by side", True)
        self.draw = action("&Draw", "draw", "D", "Draw the path freehand, on the photo or in the panel", True)
        self.loupe = action("L&oupe", "magnify", "L", "Click a lamp or glint to see it enlarged behind the path", True)
        self.trace = action(
            "&Trace a streak", "flare", "T", "Click a lamp's streak in the photo to copy its path", True
        )
        self.next_point = action("&Next point", "chevron-right", "N", "Select the next key point")
        self.previous_point = action("Pre&vious point", "chevron-left", "Shift+N", "Select the previous key point")
        self.pin = action("&Pin the point", "pin-outline", "P", "Keep the selected point still when refining", True)
        self.add_point = action("&Add a point", "vector-polyline-plus", "A Ins", "Add a key point")
        self.delete_point = action(
            "De&lete the point", "vector-polyline-minus", "Del Backspace", "Delete the selected point"
        )
        self.half_turn = action("&Half-turn", "rotate-360", "H", "Half-turn the path. Try it if edges have ghosts")
        self.turn_left = action("Rotate le&ft", "rotate-left", "[", "Rotate the path anticlockwise")
        self.turn_right = action("Rotate ri&ght", "rotate-right", "]", "Rotate the path clockwise")
        self.enlarge = action("&Enlarge", "arrow-expand", ".", "Make the path larger")
        self.shrink = action("Shrin&k", "arrow-collapse", ",", "Make the path smaller")

        self.grid = action(
            "Show &paths", "grid", "G", "Show the path across the frame, and the regions for the roll", True
        )
        self.add_region = action("&Add region", "plus-box-outline", "", "Click where else to measure the roll", True)
        self.remove_region = action(
            "Re&move region", "minus-box-outline", "", "Click a region of the roll to remove it", True
        )
        self.protect = action("Pro&tect", "brush", "M", "Paint where the photo should only be denoised", True)
        self.deblur_here = action("&Deblur here", "brush-variant", "Shift+M", "Paint where to deblur after all", True)
        self.denoised_parts = action(
            "&Show denoised parts", "texture-box", "V", "Tint the parts that are only denoised", True
        )
        self.unprotect = action("&Erase", "eraser", "E", "Rub out what you have painted", True)
        self.clear_protection = action("&Clear", "close", "", "Remove all that you have painted")

        self.views = {
            View.RESULT: action("&Result", "image-outline", "1", "The restored photo", True),
            View.ORIGINAL: action("&Original", "camera-outline", "2", "The photo as shot. Hold O for a glance", True),
            View.SPLIT: action("&Split", "compare", "B 3", "Before and after, side by side", True),
            View.DENOISED: action("&Denoised", "blur", "4", "With the noise removed and the blur left", True),
            View.RESIDUAL: action("&Misfit", "grain", "5", "What the path fails to explain", True),
        }
        self.view_group = QActionGroup(window)
        self.view_group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for view in self.views.values():
            self.view_group.addAction(view)
        self.fit = action("&Fit", "fit-to-screen-outline", "Ctrl+0", "Show the whole photo")
        self.actual = action("&100%", "magnify-scan", "Ctrl+1", "Show actual pixels, exactly as they will be exported")
        self.closer = action("Zoom &in", "magnify-plus-outline", "Ctrl++ Ctrl+=", "Zoom in")
        self.farther = action("Zoom ou&t", "magnify-minus-outline", "Ctrl+-", "Zoom out")
        self.region = action(
            "Re&gion", "select", "R", "Show, move or resize the box in which the shake is measured", True
        )
        self.thumbnail_grid = action("Gri&d", "apps", "Ctrl+G", "Fill the window with the thumbnails", True)
        self.shortcuts = action("&Keys and mouse", "keyboard-outline", "F1 ?", "List the shortcuts")
        self.about = action("&About plgui", "information-outline", "", "Show the versions and the device in use")

        self.prompts = {
            self.draw: "Draw over a streak in one stroke, here or in the panel",
            self.loupe: "Click a small lamp or glint",
            self.trace: "Click the streak of a small lamp or glint",
            self.pick_grey: "Click something that should be grey or white",
            self.add_region: "Click a part with edges in several directions",
            self.remove_region: "Click the region to remove",
            self.protect: "Paint what should only be denoised. Esc puts the brush down",
            self.deblur_here: "Paint what should be deblurred after all. Esc puts the brush down",
            self.unprotect: "Rub out what you have painted. Esc puts the eraser down",
        }
        """For each tool that works on the photo."""
        self.tools = list(self.prompts)
        self.tool_group = QActionGroup(window)
        self.tool_group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for tool in self.tools:
            self.tool_group.addAction(tool)
        self.on_points = [self.pin, self.add_point, self.delete_point]
        self.on_path = [self.half_turn, self.turn_left, self.turn_right, self.enlarge, self.shrink]
        self.menus = {
            "&File": [
                [self.open, self.open_folder, self.sample],
                [self.previous_photo, self.next_photo],
                [self.save_and_return, self.export, self.export_selected, self.export_all],
                [self.reveal],
                [self.import_kernel, self.export_kernel],
                [self.quit],
            ],
            "&Edit": [
                [self.undo, self.redo],
                [self.copy, self.paste, self.undo_paste, self.select_all],
                [self.pick_grey],
            ],
            "&View": [
                list(self.views.values()),
                [self.fit, self.actual, self.closer, self.farther],
                [self.region, self.thumbnail_grid],
            ],
            "&Shake": [[self.find, self.refine, self.stop], [self.best, self.snapshot, self.compare], [self.analyse]],
            "&Path": [
                [self.draw, self.trace, self.loupe],
                [self.next_point, self.previous_point, *self.on_points],
                self.on_path,
            ],
            "F&rame": [
                [self.grid, self.add_region, self.remove_region],
                [self.denoised_parts, self.protect, self.deblur_here, self.unprotect, self.clear_protection],
            ],
            "&Help": [[self.shortcuts, self.about]],
        }
        self.all = [action for groups in self.menus.values() for group in groups for action in group]
        self.without_photo = {self.open, self.open_folder, self.sample, self.quit, self.shortcuts, self.about}
        self.conditional = {self.pin, self.delete_point, self.best, self.clear_protection, self.save_and_return}
        """Those that take more than an open photo."""
        self.modes = [self.compare, self.thumbnail_grid, *self.tools]
        """Those that Esc leaves."""
        self.on_shoot = {self.previous_photo, self.next_photo, self.export_selected, self.export_all, self.analyse}
        self.on_shoot |= {self.paste, self.undo_paste, self.select_all, self.thumbnail_grid}
