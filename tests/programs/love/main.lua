local g, frame = love.graphics, 0
local soak_seconds = tonumber(os.getenv("SOAK_SECONDS") or "")

function love.draw()
  for i = 1, 2000 do
    local x, y = (i * 37 + frame * 3) % 640, (i * 91 + frame) % 480
    g.setColor(i % 7 / 7, i % 5 / 5, i % 3 / 3, 0.8)
    if i % 2 == 0 then g.rectangle("fill", x, y, 6, 6) else g.circle("fill", x, y, 4, 8) end
    if i % 20 == 0 then g.print(i, x, y) end -- a change of texture ends the batch
  end
  frame = frame + 1

  if soak_seconds then
    love.timer.sleep(1 / 30)
    if frame % 1000 == 0 then
      local status = io.open("/proc/self/status")
      print(("frame %d, %d s: %s"):format(frame, love.timer.getTime(), status:read("*a"):match("VmRSS:%s*(.-)\n")))
      status:close()
    end
    if love.timer.getTime() > soak_seconds then love.event.quit() end
  elseif frame == 450 then
    g.captureScreenshot(function(image)
      print("last frame " .. love.data.encode("string", "hex", love.data.hash("md5", image)))
    end)
    love.event.quit()
  end
end
