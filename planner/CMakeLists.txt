tenon_folder(planner USES plan)
